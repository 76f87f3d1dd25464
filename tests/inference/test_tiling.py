import itertools

import numpy as np
import pytest
import torch

from cbsnet.inference.tiling import predict_tiled, tile_spans


@pytest.mark.parametrize("seed", range(15))
def test_tiles_agree_with_the_whole_photo(seed):
    rng = np.random.default_rng(seed)
    photo = rng.integers(256, size=(*rng.integers(1, 300, 2), 3), dtype=np.uint8)
    photo = photo // 3 * 3 + np.arange(3, dtype=np.uint8) * (photo < 255)  # no ties between channels
    overlap = int(rng.integers(33))
    mask = predict_tiled(photo, lambda tile: torch.tensor(tile).permute(2, 0, 1).float(), 64 + seed, overlap)
    np.testing.assert_array_equal(np.take_along_axis(photo, mask[..., None], 2)[..., 0], photo.max(axis=2))


def test_mistakes_at_the_edges_of_tiles_leave_no_seams():
    def wrong_near_the_edge(tile):
        logits = torch.zeros(2, *tile.shape[:2])
        logits[1] = 2
        logits[1, 4:-4, 4:-4] = -1
        return logits

    assert not predict_tiled(np.zeros((300, 410, 3), np.uint8), wrong_near_the_edge, 96, 32)[4:-4, 4:-4].any()


@pytest.mark.parametrize("length", [641, 1216, 1217, 4000, 6000])
def test_tiles_overlap_enough_and_waste_little(length):
    spans = tile_spans(length, 640, 64)
    assert (spans[0].start, spans[-1].stop) == (0, length)
    assert all(64 <= first.stop - second.start <= 128 for first, second in itertools.pairwise(spans))
    assert all(span.stop - span.start <= 640 for span in spans)
