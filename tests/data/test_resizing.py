import cv2
import numpy as np
import pytest
from PIL import Image

from cbsnet.data.resizing import resize_labels


def pieces(mask):
    return cv2.connectedComponents(mask.view(np.uint8))[0] - 1


@pytest.mark.parametrize("seed", range(20))
def test_a_thin_crack_stays_in_one_piece_when_shrunk(seed):
    rng = np.random.default_rng(seed)
    mask = np.zeros((600, 800), np.uint8)
    cv2.circle(mask, (400, 300), 150, 2, -1)
    corners = np.stack([np.linspace(20, 780, 9), rng.uniform(20, 580, 9)], axis=1).astype(np.int32)
    cv2.polylines(mask, [corners], False, 1, int(rng.integers(1, 3)))
    cv2.line(mask, corners[3].tolist(), corners[4].tolist(), 1, int(rng.integers(1, 40)))  # a wide stretch
    assert pieces(resize_labels(mask, tuple(rng.integers(50, 590, 2))) == 1) == 1


def test_shrinking_does_not_fatten_a_crack():
    mask = np.zeros((400, 400), np.uint8)
    cv2.line(mask, (10, 30), (390, 350), 1, 4)
    assert resize_labels(mask, (300, 300)).mean() == pytest.approx(mask.mean(), rel=0.02)


@pytest.mark.parametrize("size", [(25, 45), (230, 311)])
def test_wide_regions_match_pillows_nearest(size):
    mask = np.kron(np.random.default_rng(0).choice([0, 1, 2, 255], (3, 4)), np.ones((37, 41))).astype(
        np.uint8
    )
    expected = Image.fromarray(mask).resize(size[::-1], Image.Resampling.NEAREST)
    np.testing.assert_array_equal(resize_labels(mask, size), expected)


def test_a_hairline_and_a_spall_survive_shrinking_forty_times():
    labels = np.zeros((1600, 2000), np.uint8)
    cv2.line(labels, (0, 30), (1999, 700), 1)
    labels[800:1200, 400:1600] = 2
    small = resize_labels(labels, (40, 50))
    assert cv2.connectedComponents((small == 1).view(np.uint8))[0] == 2
    assert (small == 1).any(axis=0).all()
    assert np.array_equal(small == 2, labels[20::40, 20::40] == 2)
