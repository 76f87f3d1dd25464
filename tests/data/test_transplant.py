import numpy as np

from cbsnet.data.examples import Example
from cbsnet.data.transplant import transplanted


def wall(tone, unlabelled=()):
    photo, labels = np.full((64, 64, 3), tone, np.uint8), np.zeros((64, 64), np.int32)
    return Example("wall", photo, labels, frozenset(unlabelled))


def test_a_crack_keeps_its_label_and_its_contrast_on_a_darker_wall():
    donor, host = wall(200, [2, 4]), wall((100, 80, 60), [1, 3])
    donor.photo[30:33], donor.labels[30:33] = 100, 1
    host.labels[:5] = 2
    moved = transplanted(donor, host)
    assert np.array_equal(moved.labels, donor.labels + host.labels)
    assert np.allclose(moved.photo[31], (50, 40, 30), atol=4)
    assert np.array_equal(moved.photo[:15], host.photo[:15])
    assert moved.unlabelled == {3, 4}  # a class cannot be both marked and unlabelled


def test_a_crop_with_no_defect_or_no_sound_wall_stays_as_it_is():
    sound, spalled = wall(200), wall(200)
    spalled.labels[:] = 2
    assert transplanted(sound, wall(50)) is sound
    assert transplanted(spalled, wall(50)) is spalled
