import itertools
import tracemalloc

import numpy as np
import pytest

from cbsnet.inference.tiling import predict_tiled, tile_spans


def runner(logits_of):
    return lambda tiles: ((logits.argmax(0)[None], logits[None]) for logits in map(logits_of, tiles))


@pytest.mark.parametrize("seed", range(30))
def test_blending_only_disputed_pixels_equals_blending_them_all(seed):
    rng = np.random.default_rng(seed)
    size, longest = rng.integers(1, 260, 2), int(rng.integers(32, 100))
    overlap = int(rng.integers(1, longest // 2 + 1))
    total, tiles = np.zeros((4, *size)), []
    for window in itertools.product(*(tile_spans(side, longest, overlap) for side in size)):
        part = total[:, *window]
        inwards = [np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5 for n in part.shape[1:]]
        tiles.append(rng.normal(size=part.shape))
        part += tiles[-1] * np.outer(*((distance / overlap).clip(max=1) ** 2 for distance in inwards))
    mask = predict_tiled(np.zeros((*size, 3), np.uint8), runner(lambda _: tiles.pop(0)), longest, overlap)
    np.testing.assert_array_equal(mask, total.argmax(0))


def test_floats_are_held_for_about_one_row_of_tiles():
    photo, logits = np.zeros((3000, 400, 3), np.uint8), np.zeros((20, 96, 96), np.float32)
    tracemalloc.start()
    predict_tiled(photo, runner(lambda _: logits.copy()), 96, 16)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < photo[..., 0].nbytes + (len(tile_spans(400, 96, 16)) + 5) * logits.nbytes


@pytest.mark.parametrize("seed", range(15))
def test_tiles_agree_with_the_whole_photo(seed):
    rng = np.random.default_rng(seed)
    photo = rng.integers(256, size=(*rng.integers(1, 300, 2), 3), dtype=np.uint8)
    photo = photo // 3 * 3 + np.arange(3, dtype=np.uint8) * (photo < 255)  # no ties between channels
    overlap = int(rng.integers(33))
    mask = predict_tiled(photo, runner(lambda tile: tile.transpose(2, 0, 1) / 1), 64 + seed, overlap)
    np.testing.assert_array_equal(np.take_along_axis(photo, mask[..., None], 2)[..., 0], photo.max(axis=2))


def test_mistakes_at_the_edges_of_tiles_leave_no_seams():
    def wrong_near_the_edge(tile):
        logits = np.zeros((2, *tile.shape[:2]))
        logits[1] = 2
        logits[1, 4:-4, 4:-4] = -1
        return logits

    assert not predict_tiled(np.zeros((300, 410, 3), np.uint8), runner(wrong_near_the_edge), 96, 32)[
        4:-4, 4:-4
    ].any()


@pytest.mark.parametrize("length", [641, 1216, 1217, 4000, 6000])
def test_tiles_overlap_enough_and_waste_little(length):
    spans = tile_spans(length, 640, 64)
    assert (spans[0].start, spans[-1].stop) == (0, length)
    assert all(64 <= first.stop - second.start <= 128 for first, second in itertools.pairwise(spans))
    assert all(span.stop - span.start <= 640 for span in spans)
