"""What is done to many things at once, against NumPy and SciPy on one thing at a time."""

import cv2
import numpy as np
import pytest
from pytest import approx
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from measure.curves import sample
from measure.groups import Groups, batches
from measure.lines import as_points
from measure.regions import Regions
from measure.sheet import Sheet
from measure.smoothing import smooth


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_medians_and_mirrored_margins_are_numpys(rng):
    groups = Groups.sized(rng.integers(2, 9, 300))
    parts = groups.split(values := rng.random(len(groups.owners)))
    assert groups.median(values) == approx([np.median(part) for part in parts])
    for mode in ("reflect", "symmetric"):
        rows, own = groups.mirrored(3, repeat_ends=mode == "symmetric")
        assert np.array_equal(values[rows], np.hstack([np.pad(part, 3, mode) for part in parts]))
        assert np.array_equal(values[rows][own], values)


def test_smoothing_solves_each_groups_own_least_squares(rng):
    groups = Groups.sized(rng.integers(1, 20, 12))
    values, weights = rng.random((2, len(groups.owners)))
    for given, weight, found in zip(
        *map(groups.split, (values, weights, smooth(values, groups, 2, weights))), strict=True
    ):
        bends = np.diff(np.eye(len(given)), 2, axis=0)
        assert found == approx(np.linalg.solve(np.diag(weight) + 2**4 * bends.T @ bends, weight * given))


def test_batches_hold_each_thing_once_and_keep_kinds_apart(rng):
    kinds, costs = rng.integers(0, 3, 200), rng.integers(1, 30, 200)
    found = list(batches(kinds, costs, 100))
    assert sorted(np.concatenate(found)) == list(range(200))
    assert all(len(set(kinds[batch])) == 1 and costs[batch].sum() < 130 for batch in found)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 1), (9, 12)])
def test_readings_are_scipys_within_the_image_and_beyond(rng, shape):
    image, (x, y) = rng.integers(0, 256, shape, np.uint8), rng.uniform(-3, 14, (2, 200))
    assert sample(image, x, y) == approx(map_coordinates(image, [y, x], float, order=1, mode="nearest"))


def test_clearance_is_the_distance_to_the_nearest_edge_pixel(rng):
    sheet = Sheet(Regions.of(cv2.GaussianBlur(rng.normal(size=(90, 90)), (0, 0), 5) > 0))
    for number, panel in enumerate(sheet.rows.split(sheet.pixels)):
        xy = np.argwhere(panel)[:, ::-1] + rng.uniform(-0.5, 0.5, (panel.sum(), 2))
        nearest = KDTree(np.concatenate(sheet.outlines[number].edges)).query(xy)[0]
        assert sheet.clearance(as_points(xy), np.full(len(xy), number)) == approx(nearest + 0.5)
