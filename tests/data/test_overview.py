import numpy as np
import pytest

from cbsnet.data.overview import Overviews, shrunk
from cbsnet.data.sample import IGNORE
from cbsnet.inference.overview import sure_areas, with_overview
from tests.helpers import array_sample


def views(sample, count=200):
    rng = np.random.default_rng(0)
    return [Overviews(100, crack=1).now_and_then(sample, rng) for _ in range(count)]


@pytest.mark.parametrize(
    ("size", "expected"),
    [((300, 400), (75, 100)), ((1013, 7), (100, 1)), ((1, 999), (1, 100)), ((9, 9), (9, 9))],
)
def test_shrinking_keeps_the_shape_and_the_tone(size, expected):
    small = shrunk(np.full((*size, 3), 77, np.uint8), 100)
    assert small.shape == (*expected, 3)
    assert (small == 77).all()


def test_an_overview_keeps_spalls_and_neither_teaches_nor_denies_cracks():
    mask = np.zeros((200, 400), np.uint8)
    mask[40:120, 80:240], mask[161] = 2, 1
    overview = next(view for view in views(array_sample("wall", mask)) if view.size == (50, 100))
    expected = np.zeros((50, 100), np.uint8)
    expected[10:30, 20:60], expected[40] = 2, IGNORE
    assert np.array_equal(overview.mask(), expected)
    assert overview.present == {2}
    assert (overview.photo()[10:30, 20:60] == 120).all()


def test_photos_of_cracks_are_mostly_seen_at_full_resolution_and_photos_of_spalls_mostly_shrunk():
    def shrunk_share(class_id, side=300):
        sample = array_sample("wall", np.full((side, side), class_id, np.uint8))
        return np.mean([view is not sample for view in views(sample)])

    assert 0 < shrunk_share(1) < 0.25 < 0.6 < shrunk_share(2) < 1
    assert shrunk_share(2, side=100) == 0


def test_cracks_come_from_the_photo_and_the_rest_from_the_overview():
    fine, coarse = np.zeros((200, 200), np.uint8), np.zeros((20, 20), np.uint8)
    fine[[10, 60]] = 1
    coarse[5:15, 5:15], coarse[9:11, 5:15] = 2, 3
    mask = with_overview(fine, coarse)
    assert np.array_equal(np.flatnonzero(mask[:, 0]), [10, 60])
    assert np.array_equal(mask[11:, 100], np.repeat([0, 2, 3, 2, 0], [39, 40, 20, 40, 50]))


def test_an_area_is_kept_whole_if_the_network_is_sure_of_any_of_it():
    logits = np.zeros((4, 1, 8), np.float32)
    logits[2, 0, [0, 1, 4, 5]], logits[3, 0, 2], logits[1, 0, 6] = [1, 1, 3, 3], 6, 9
    coarse = logits.argmax(axis=0).astype(np.uint8)
    assert coarse.tolist() == [[2, 2, 3, 0, 2, 2, 1, 0]]
    assert sure_areas(coarse, logits, crack=1, lead=4).tolist() == [[2, 2, 3, 0, 0, 0, 0, 0]]
