"""Curves as rows of (x, y), and images read along them. A pixel's centre has whole coordinates."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded
from scipy.ndimage import map_coordinates

Floats = NDArray[np.float64]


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


def smooth(values: Floats, scale: float, weights: Floats | None = None) -> Floats:
    """Whittaker's smoother: it halves waves 2π × `scale` rows long, and bridges rows of little weight.

    Unlike a moving average, it hardly shrinks a bend, and does not pull in the ends.
    """
    if len(values) < 3:
        return values
    weights = np.ones(len(values)) if weights is None else weights
    bends = np.full(len(values) - 2, scale**4)
    bands = np.zeros((3, len(values)))  # of weights + DᵀD, where D takes second differences
    bands[0] = weights + np.convolve(bends, (1, 4, 1))
    bands[1, :-1] = np.convolve(bends, (-2, -2))
    bands[2, :-2] = bends
    return solveh_banded(bands, (values.T * weights).T, lower=True, check_finite=False)


def sample(image: NDArray, points: NDArray) -> Floats:
    """Bilinear readings at points of any shape. The image's border is carried on outwards."""
    return map_coordinates(image, [points[..., 1], points[..., 0]], np.float64, order=1, mode="nearest")


def across(points: Floats, directions: Floats, offsets: NDArray) -> Floats:
    """For each point, a row of points at `offsets` along its direction."""
    return points[:, None] + offsets[:, None] * directions[:, None]
