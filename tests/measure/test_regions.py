import cv2
import numpy as np
import pytest

from measure import Scale, measure_patches
from measure.regions import find_regions


@pytest.mark.parametrize("seed", range(5))
def test_regions_are_opencvs_components(seed):
    mask = np.random.default_rng(seed).random((30, 41)) < 0.2 + 0.1 * seed
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    regions = list(find_regions(mask))
    assert len(regions) == count - 1
    for region in regions:
        (label,) = set(labels[tuple(region.xy.T[::-1])])
        region.paint(painted := np.zeros_like(mask), 1)
        assert np.array_equal(painted, labels == label)
        assert [*region.box, region.area] == boxes[label].tolist()


def test_an_area_in_perspective_is_that_of_its_corners_on_the_surface():
    scale = Scale(np.array([[0.5, 0.1, 3], [0, 0.4, 1], [0.004, -0.002, 1]]), "marker")
    (patch,) = measure_patches(np.pad(np.ones((80, 150)), 10), scale)
    corners = scale.to_surface(np.array([(10, 10), (160, 10), (160, 90), (10, 90)]) - 0.5)
    assert patch.area_mm2 == pytest.approx(cv2.contourArea(corners.astype(np.float32)), rel=1e-4)
