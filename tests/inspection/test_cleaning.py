import cv2
import numpy as np
import pytest

from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inspection.cleaning import LONGEST_GAP, clean_mask


def lines(*strokes, thickness=3, value=1):
    mask = np.zeros((400, 400), np.uint8)
    for start, end in strokes:
        cv2.line(mask, np.rint(start).astype(int), np.rint(end).astype(int), value, thickness)
    return mask


def pieces(mask, value=1):
    return cv2.connectedComponents((mask == value).view(np.uint8))[0] - 1


def cleaned(mask):
    return clean_mask(mask, DEFAULT_CLASSES)


@pytest.mark.parametrize("thickness", [1, 3, 8])
@pytest.mark.parametrize("degrees", range(0, 180, 17))
def test_a_crack_is_joined_across_a_small_gap_but_not_a_large_one(degrees, thickness):
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    for gap, expected in ((LONGEST_GAP / 2, 1), (LONGEST_GAP * 1.5, 2)):
        near = (gap + thickness) / 2
        mask = lines(
            *((200 + side * near * way, 200 + side * 150 * way) for side in (1, -1)), thickness=thickness
        )
        result = cleaned(mask)
        assert (pieces(mask), pieces(result)) == (2, expected)
        assert result[mask > 0].all()
        assert result.sum() - mask.sum() <= (gap + thickness) * (thickness + 3)


@pytest.mark.parametrize(
    "other",
    [((50, 108), (200, 108)), ((198, 112), (350, 112)), ((210, 20), (210, 300)), ((212, 100), (212, 300))],
    ids=["side by side", "staggered", "across its end", "round a corner"],
)
def test_neighbours_that_do_not_go_on_in_its_direction_stay_apart(other):
    mask = lines(((50, 100), (200, 100)), other)
    assert np.array_equal(cleaned(mask), mask)


def test_two_parallel_broken_cracks_are_each_joined_to_their_own_half():
    mask = lines(*(((x, y), (x + 130, y)) for x in (50, 198) for y in (100, 108)))
    result = cleaned(mask)
    assert pieces(result) == 2
    assert not result[104].any()


def test_dashes_too_short_to_count_alone_make_a_crack_together():
    assert pieces(cleaned(lines(((20, 50), (40, 50))))) == 0
    assert pieces(cleaned(lines(*(((x, 50), (x + 20, 50)) for x in range(20, 300, 30))))) == 1


def test_specks_go_and_classes_are_told_by_name():
    mask = np.zeros((200, 200), np.uint8)
    mask[10:14, 10:14], mask[30:33, 10:110], mask[100:160, 100:160], mask[180:185, 5:10] = 2, 2, 1, 1
    before, result = mask.copy(), clean_mask(mask, ("background", "rust", "crack"))
    assert np.bincount(result.ravel())[1:].tolist() == [3600, 300]
    assert np.array_equal(mask, before)


def test_a_bridge_takes_no_pixel_from_another_class():
    mask = lines(((50, 100), (190, 100)), ((206, 100), (350, 100)))
    mask[20:180, 195:201] = 3
    assert np.array_equal(cleaned(mask) == 3, mask == 3)
