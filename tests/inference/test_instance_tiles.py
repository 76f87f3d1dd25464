import cv2
import numpy as np
import pytest
from scipy import ndimage

from cbsnet.inference.instance_tiles import Found, find_tiled


def find_regions(tile):
    """Stands in for a network: each connected region of one grey level is an instance of that class."""
    numbers, classes = np.zeros(tile.shape, np.int32), [0]
    for level in (1, 2):
        regions, count = ndimage.label(tile == level, np.ones((3, 3)))
        numbers[regions > 0] = regions[regions > 0] + len(classes) - 1
        classes += [level] * count
    return Found(numbers, np.array(classes), np.zeros(len(classes), int), np.array(classes) / 4)


@pytest.mark.parametrize("seed", range(5))
def test_tiles_give_the_instances_that_the_whole_photo_gives(seed):
    rng = np.random.default_rng(seed)
    photo = np.zeros(rng.integers(50, 400, 2), np.uint8)
    for _ in range(6):
        cv2.polylines(photo, [rng.integers(0, photo.shape[::-1], (3, 2))], False, int(rng.integers(1, 3)))
    tiled, whole = find_tiled(photo, find_regions, 96, 16), find_regions(photo)
    pairs = np.unique([tiled.numbers.ravel(), whole.numbers.ravel()], axis=1)
    assert pairs.shape[1] == len(np.unique(tiled.numbers)) == len(np.unique(whole.numbers))
    assert (tiled.classes[tiled.numbers] == photo).all()
    assert tiled.scores[tiled.numbers] == pytest.approx(photo / 4)


def test_a_joined_crack_loses_the_type_of_its_parts():
    photo = np.zeros((64, 200), np.uint8)
    photo[10, :] = photo[30, 5:20] = 1
    found = find_tiled(photo, find_regions, 96, 16)
    assert found.types[found.numbers[[10, 30], 10]].tolist() == [-1, 0]
