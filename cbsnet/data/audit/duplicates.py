"""Finding photos that repeat each other, also when saved again, resized, flipped, turned or retaken."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Thumbnails = NDArray[np.uint8]  # photos × SIDE × SIDE, grey

SIDE = 16
_WAVES = 12  # of the DCT along each side; finer ones hold mostly noise
_SAME_SHAPES, _SAME_SLOPES = 0.9, 0.6  # the least correlations of two photos that repeat each other
_BLOCK = 128  # photos that are compared with all others at a time, to bound the memory


def find_duplicates(thumbnails: Thumbnails, starts: Sequence[int]) -> dict[int, int]:
    """For each photo that repeats an earlier one, that one: from an earlier part where there is one.

    The thumbnails are sorted by part, and `starts` says where each part begins.
    """
    originals: dict[int, int] = {}
    for photos, others in _candidates(thumbnails, starts):
        alike = _are_alike(thumbnails[photos], thumbnails[others])
        originals |= zip(photos[alike].tolist(), others[alike].tolist(), strict=True)
    return originals


def _candidates(thumbnails: Thumbnails, starts: Sequence[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Block by block, each photo's likeliest original in its own part, and then in the earlier parts."""
    # Flips only change the signs in a spectrum, so correlation without signs is an upper bound for them all.
    strengths = np.empty((len(thumbnails), _WAVES**2), np.float32)
    for start, stop in pairwise([*starts, len(thumbnails)]):
        for first in range(start, stop, _BLOCK):
            last = min(first + _BLOCK, stop)
            block = thumbnails[first:last]
            strengths[first:last] = np.abs(_shapes(block))
            bounds = strengths[first:last] @ strengths[:last].T
            np.maximum(bounds, np.abs(_shapes(block.swapaxes(1, 2))) @ strengths[:last].T, out=bounds)
            bounds[:, first:] = np.tril(bounds[:, first:], -1)
            for left, right in [(start, last), (0, start)] if start else [(0, last)]:
                best = left + bounds[:, left:right].argmax(axis=1)
                rows = np.flatnonzero(bounds[np.arange(len(best)), best] > _SAME_SHAPES)
                if len(rows):
                    yield first + rows, best[rows]


def _are_alike(photos: Thumbnails, others: Thumbnails) -> NDArray[np.bool_]:
    """Whether both correlations are high in one of the eight ways to lay a photo on the other."""
    ways = [np.rot90(side, turns, (1, 2)) for side in (photos, photos.swapaxes(1, 2)) for turns in range(4)]
    shapes, slopes = _shapes(others), _slopes(others)
    likeness = np.array([np.vecdot(_shapes(way), shapes) for way in ways])
    best = np.stack(ways)[likeness.argmax(axis=0), np.arange(len(photos))]
    return (likeness.max(axis=0) > _SAME_SHAPES) & (np.vecdot(_slopes(best), slopes) > _SAME_SLOPES)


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
