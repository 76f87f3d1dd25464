"""Smoothing many rows of values, or many lines, in one solve."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpbsv

from measure.curves import Floats
from measure.groups import Groups
from measure.lines import Lines, as_points, as_xy

_CORNER = 0.16  # radians turned within one smoothing scale; the pixel grid turns a line by less
_FINEST = 0.6  # px; the smoothing scale at the sharpest corners


def smooth(values: NDArray, groups: Groups, scale: float | Floats, weights: float | Floats = 1) -> Floats:
    """Whittaker's smoother: it halves waves 2π × `scale` rows long, and bridges rows of little weight.

    Unlike a moving average, it hardly shrinks a bend, and does not pull in the ends.
    """
    if not len(values):
        return values
    stiffness = np.zeros(len(values) + 2)
    before, here, after = stiffness[:-2], stiffness[1:-1], stiffness[2:]
    here[:] = np.square(np.square(scale))
    here[groups.firsts] = here[groups.lasts] = 0  # hinges, so that no group pulls at the next
    bands = np.empty((3, len(values)), order="F")  # DᵀD of second differences
    bands[0], bands[1], bands[2] = weights + before + 4 * here + after, -2 * (here + after), after
    weighted = np.multiply(values.T, weights, order="C").T
    return dpbsv(bands, weighted, lower=True, overwrite_ab=True, overwrite_b=True)[1]


def smooth_lines(lines: Lines, scales: Floats, weights: Floats, roughness: float | Floats = 1) -> Lines:
    """Smooth lines that keep their corners. Rounding them would shorten a zigzag by a tenth.

    Where the points are `roughness` times as noisy as pixels make them, a corner must be sharper to count.
    """
    groups, corner, turns = lines.groups, _CORNER * np.maximum(roughness, 1), np.zeros(len(scales))
    points = as_points(smooth(as_xy(lines.points), groups, scales, weights))
    for _ in range(3):
        turns[1:-1] = abs(points[2:] - 2 * points[1:-1] + points[:-2]) * scales[1:-1]
        turns[groups.firsts] = turns[groups.lasts] = 0
        if not (rows := groups.spread(groups.max(turns >= corner))).any():
            break
        cornered, eased = lines[rows], np.maximum(scales * corner / np.maximum(turns, corner), _FINEST)
        points[rows] = as_points(smooth(as_xy(cornered.points), cornered.groups, eased[rows], weights[rows]))
    return Lines(lines.owners, points)
