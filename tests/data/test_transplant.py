import numpy as np
import pytest

from cbsnet.data.examples import Example
from cbsnet.data.transplant import transplanted


def wall(tone, unlabelled=()):
    photo, labels = np.full((64, 64, 3), tone, np.uint8), np.zeros((64, 64), np.int32)
    return Example("wall", photo, labels, frozenset(unlabelled))


def test_a_spall_keeps_its_label_and_its_contrast_on_a_darker_wall():
    donor, host = wall(200, [2, 4]), wall((100, 80, 60), [1, 3])
    donor.photo[22:42], donor.labels[22:42] = 100, 1
    host.labels[:5] = 2
    moved = transplanted(donor, host, np.random.default_rng(0))
    assert np.array_equal(moved.labels, donor.labels + host.labels)
    assert np.allclose(moved.photo[31], (50, 40, 30), atol=4)
    assert np.array_equal(moved.photo[:10], host.photo[:10])
    assert moved.unlabelled == {3, 4}  # a class cannot be both marked and unlabelled


@pytest.mark.parametrize("seed", range(4))
def test_a_crack_darkens_its_new_wall_and_leaves_the_texture_beside_it(seed):
    rng = np.random.default_rng(seed)
    donor, host = wall(200), wall(0)
    donor.photo[30:33], donor.labels[30:33] = 96, 1
    host.photo[:] = rng.integers(100, 200, host.photo.shape)
    moved = transplanted(donor, host, rng)
    shade = moved.photo / host.photo
    assert np.array_equal(moved.labels, donor.labels)
    assert np.ptp(shade[30:33]) < 0.02
    assert 0.49 < shade[30:33].mean() < 0.73
    assert np.allclose(shade[donor.labels == 0], 1, atol=0.011)


def test_a_crop_with_no_defect_or_no_sound_wall_stays_as_it_is():
    sound, spalled, rng = wall(200), wall(200), np.random.default_rng(0)
    spalled.labels[:] = 2
    assert transplanted(sound, wall(50), rng) is sound
    assert transplanted(spalled, wall(50), rng) is spalled
