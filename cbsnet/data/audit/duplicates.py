"""Finding photos that repeat each other, also when saved again, resized, flipped, turned or retaken."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

Thumbnails = NDArray[np.uint8]  # photos × SIDE × SIDE, grey

SIDE, DETAIL_SIDE = 16, 64
_WAVES = 12  # of the DCT along each side; finer ones hold mostly noise
_KEPT = _WAVES * (_WAVES + 1) // 2
_SAME_SHAPES, _SAME_SLOPES = 0.9, 0.6  # the least correlations of two photos that repeat each other
_SIMILAR_SHAPES, _SAME_DETAIL = 0.8, 0.5  # the same for two shots that are shifted against each other
_SECOND_LOOKS = 50  # at most, as each decodes two photos again
_BLOCK = 512  # photos that are compared with as many at a time, which stays in the processor's cache


def find_duplicates(
    thumbnails: Thumbnails, starts: Sequence[int], detail: Callable[[int], NDArray[np.uint8]]
) -> dict[int, int]:
    """For each photo that repeats an earlier one, that one: from an earlier part where there is one.

    The thumbnails are sorted by part, and `starts` says where each part begins. `detail` gives a photo at
    DETAIL_SIDE, for a second look at the likeliest other pairs across parts.
    """
    originals: dict[int, int] = {}
    doubts: list[tuple[float, int, int, int]] = []
    for photos, others, across in _candidates(thumbnails, starts):
        likeness, ways, alike = _compare(thumbnails[photos], thumbnails[others])
        originals |= zip(photos[alike].tolist(), others[alike].tolist(), strict=True)
        doubtful = across & ~alike & (likeness > _SIMILAR_SHAPES)
        doubts += zip(
            *(column[doubtful].tolist() for column in (likeness, photos, others, ways)), strict=True
        )
    for _, photo, other, way in sorted(doubts, reverse=True)[:_SECOND_LOOKS]:
        if _share_detail(_ways(detail(photo)[None])[way, 0], detail(other)):
            originals[photo] = other
    return originals


def _candidates(
    thumbnails: Thumbnails, starts: Sequence[int]
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Block by block, each photo's likeliest original in its own part, and then in the earlier parts."""
    strengths = np.empty((len(thumbnails), _WAVES**2), np.float32)
    for start, stop in pairwise([*starts, len(thumbnails)]):
        for first in range(start, stop, _BLOCK):
            last = min(first + _BLOCK, stop)
            strengths[first:last] = _strengths(thumbnails[first:last])
            for others, across in ((range(start, last), False), (range(start), True)):
                best, bounds = _likeliest(strengths, range(first, last), others)
                rows = np.flatnonzero(bounds > (_SIMILAR_SHAPES if across else _SAME_SHAPES))
                if len(rows):
                    yield first + rows, best[rows], across


def _strengths(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """Spectra without their signs, which is all that flips change.

    They are turned so that swapping a photo's axes keeps the first _KEPT entries and negates the rest.
    """
    spectra = np.abs(_shapes(thumbnails)).reshape(-1, _WAVES, _WAVES)
    rows, columns = np.triu_indices(_WAVES, 1)
    above, below = spectra[:, rows, columns] * 0.5**0.5, spectra[:, columns, rows] * 0.5**0.5
    return np.hstack([spectra.diagonal(axis1=1, axis2=2), above + below, above - below])


def _likeliest(strengths: NDArray[np.float32], photos: range, others: range) -> tuple[np.ndarray, np.ndarray]:
    """For each photo the likeliest of the others before it, and a bound on their likeness in any way."""
    own, rows = strengths[photos.start : photos.stop], np.arange(len(photos))
    best, highest = np.zeros(len(photos), int), np.zeros(len(photos), np.float32)
    for first in others[::_BLOCK]:
        block = strengths[first : min(first + _BLOCK, others.stop)]
        bounds = np.abs(own[:, _KEPT:] @ block[:, _KEPT:].T)
        bounds += own[:, :_KEPT] @ block[:, :_KEPT].T
        if first == photos.start:
            bounds = np.tril(bounds, -1)
        columns = bounds.argmax(axis=1)
        better = bounds[rows, columns] > highest
        best[better], highest[better] = first + columns[better], bounds[rows, columns][better]
    return best, highest


def _ways(photos: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The eight ways to lay each photo on another."""
    sides = photos, photos.swapaxes(1, 2)
    return np.stack([np.rot90(side, turns, (1, 2)) for side in sides for turns in range(4)])


def _compare(photos: Thumbnails, others: Thumbnails) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair the likeness of its shapes in the best way, that way, and whether the two are alike."""
    ways, shapes = _ways(photos), _shapes(others)
    each = np.array([np.vecdot(_shapes(way), shapes) for way in ways])
    likeness, best = each.max(axis=0), each.argmax(axis=0)
    slopes = np.vecdot(_slopes(ways[best, np.arange(len(photos))]), _slopes(others))
    return likeness, best, (likeness > _SAME_SHAPES) & (slopes > _SAME_SLOPES)


def _share_detail(photo: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    """Whether their fine texture matches at a shift of up to an eighth."""
    levels = photo.astype(np.float32), other.astype(np.float32)
    moved, still = ((one - cv2.GaussianBlur(one, (0, 0), 2)).clip(-4, 4) for one in levels)
    middle = slice(DETAIL_SIDE // 8, -DETAIL_SIDE // 8)
    matches = cv2.matchTemplate(still, moved[middle, middle], cv2.TM_CCOEFF_NORMED)
    return bool(moved[middle, middle].std() > 0.5 and matches.max() > _SAME_DETAIL)


def _shapes(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """Spectra in which detail weighs as much as the overall light, which many photos share."""
    waves = np.arange(_WAVES, dtype=np.float32)
    basis = np.cos(np.pi / SIDE * waves[:, None] * (np.arange(SIDE, dtype=np.float32) + 0.5))
    basis[0] /= np.sqrt(2)
    return _unit_rows(basis @ thumbnails.astype(np.float32) @ basis.T * np.hypot(waves, waves[:, None]))


def _slopes(thumbnails: Thumbnails) -> NDArray[np.float32]:
    """Capped, so that a few strong edges, such as the black corners of rotated photos, do not decide."""
    levels = thumbnails.astype(np.float32)
    steps = np.stack([np.diff(levels, axis=1), np.diff(levels, axis=2).swapaxes(1, 2)], axis=1)
    return _unit_rows(steps.clip(-2, 2))


def _unit_rows(values: NDArray[np.float32]) -> NDArray[np.float32]:
    rows = values.reshape(len(values), -1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1)  # a blank photo stays near 0
