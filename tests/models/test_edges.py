import cv2
import numpy as np
import pytest

from cbsnet.models.edges import edge_mask


def wall(marks, contrast=80):
    grey = 150 - contrast * marks + np.random.default_rng(0).normal(0, contrast / 12, marks.shape)
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


@pytest.mark.parametrize("contrast", [40, 100])
def test_fills_a_crack_and_leaves_out_a_pit(contrast):
    crack = cv2.line(np.zeros((120, 160), np.uint8), (0, 30), (159, 70), 1, thickness=4)
    mask = edge_mask(wall(cv2.circle(crack.copy(), (40, 100), 3, 1, cv2.FILLED), contrast))
    assert mask.dtype == np.uint8
    assert (mask & crack).sum() / (mask | crack).sum() > 0.6
    assert not mask[85:].any()


@pytest.mark.parametrize("size", [(1, 1), (2, 50), (90, 70)])
def test_finds_nothing_on_a_sound_wall_of_any_size(size):
    np.testing.assert_array_equal(edge_mask(wall(np.zeros(size))), np.zeros(size))
