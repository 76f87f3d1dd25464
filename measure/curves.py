"""Curves as rows of (x, y), and images read along them. A pixel's centre has whole coordinates."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpbsv
from scipy.ndimage import map_coordinates

Floats = NDArray[np.float64]

_CORNER = 0.16  # radians turned within one smoothing scale; the pixel grid turns a line by less
_FINEST = 0.6  # px; the smoothing scale at the sharpest corners


def norms(vectors: NDArray) -> Floats:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(norms(vectors), 1e-12)[..., None]


def distances_along(points: Floats) -> Floats:
    return np.concatenate([[0], norms(points[1:] - points[:-1]).cumsum()])


def resample(points: Floats) -> Floats:
    """The same curve in even steps of about a pixel."""
    along = distances_along(points)
    even = np.linspace(0, along[-1], max(2, round(along[-1]) + 1))
    return np.column_stack([np.interp(even, along, values) for values in points.T])


def normals(points: Floats) -> Floats:
    padded = np.concatenate([points[:1], points, points[-1:]])
    return unit(padded[2:] - padded[:-2])[:, ::-1] * (1, -1)


def smooth(values: Floats, scale: float | Floats, weights: Floats | None = None) -> Floats:
    """Whittaker's smoother: it halves waves 2π × `scale` rows long, and bridges rows of little weight.

    Unlike a moving average, it hardly shrinks a bend, and does not pull in the ends.
    Each row but the first and last may have a scale of its own.
    """
    if len(values) < 3:
        return values
    weights = np.ones(len(values)) if weights is None else weights
    stiffness = np.zeros(len(values) + 2)
    stiffness[2:-2] = scale**4
    before, here, after = stiffness[:-2], stiffness[1:-1], stiffness[2:]
    bands = [weights + before + 4 * here + after, -2 * (here + after), after]  # DᵀD of second differences
    return dpbsv(bands, (values.T * weights).T, lower=True)[1]


def smooth_line(points: Floats, scale: float, weights: Floats | None = None, roughness: float = 1) -> Floats:
    """A smooth line that keeps its corners. Rounding them would shorten a zigzag by a tenth.

    Where the points are `roughness` times as noisy as pixels make them, a corner must be sharper to count.
    """
    line, corner = smooth(points, scale, weights), _CORNER * max(roughness, 1)
    for _ in range(3):
        turns = norms(line[2:] - 2 * line[1:-1] + line[:-2]) * scale
        if turns.max(initial=0) < corner:
            break
        line = smooth(points, np.maximum(scale * corner / np.maximum(turns, corner), _FINEST), weights)
    return line


def sample(image: NDArray, points: NDArray) -> Floats:
    """Bilinear readings at points of any shape. The image's border is carried on outwards."""
    return map_coordinates(image, [points[..., 1], points[..., 0]], np.float64, order=1, mode="nearest")


def across(points: Floats, directions: Floats, offsets: NDArray) -> Floats:
    """For each point, a row of points at `offsets` along its direction."""
    # With x and y last, NumPy's innermost loop would be two numbers long.
    return (points.T[..., None] + directions.T[..., None] * offsets).transpose(1, 2, 0)
