import numpy as np
import pytest
from pytest import approx

from cbsnet.studies.measurement import scenes
from measure import Scale, find_marker, measure_cracks, measure_patches


@pytest.mark.parametrize("seed", range(3))
def test_a_marker_corrects_a_tilt_of_30_degrees(seed):
    scene = scenes.tilted_scene(30, np.random.default_rng(seed))
    scale = find_marker(scene.photo, scenes.MARKER_MM)
    (crack,), (patch,) = measure_cracks(scene.mask, mm_per_px=scale), measure_patches(scene.mask, scale)
    length, width = scenes.CRACK_LENGTH_MM, scenes.CRACK_WIDTH_MM
    assert (crack.length_mm, crack.mean_width_mm) == approx((length, width), rel=0.01)
    assert (patch.diameter_mm, patch.area_mm2) == approx((length, length * width), rel=0.01)


def test_a_photo_without_a_marker_gives_no_scale():
    with pytest.raises(ValueError, match="no 4×4 ArUco marker"):
        find_marker(np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8), 100)


def test_a_marker_too_small_to_trust_gives_no_scale():
    with pytest.raises(ValueError, match="must be at least"):
        find_marker(scenes.tilted_scene(0, np.random.default_rng(0)).photo[::5, ::5].copy(), 100)


def test_a_crack_beyond_the_horizon_has_no_millimetres():
    mask = np.zeros((200, 50), bool)
    mask[[20, 150], 5:45] = True
    near, beyond = measure_cracks(
        mask, mm_per_px=Scale(np.array([[1, 0, 0], [0, 1, 0], [0, -0.01, 1]]), "test")
    )
    assert (near.length_mm, beyond.length_mm) == (approx(40 / 0.8), None)
