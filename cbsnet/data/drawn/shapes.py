"""Random textures and outlines, from which everything on a wall is made."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Field = NDArray[Any]  # a float32 for each pixel, though OpenCV's types cannot promise it
Points = NDArray[np.floating]  # rows of x and y, in pixels
Shape = tuple[int, ...]

SUBPIXEL_BITS = 4
_SPREAD_AFTER_RESIZING = 0.87


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def ramp(field: Field, start: float, end: float) -> Field:
    """0 up to `start` and 1 from `end` on; `end` may be the lower."""
    share = field - start
    share *= 1 / (end - start)
    return share.clip(0, 1, out=share)


def resized(field: Field, shape: Shape) -> Field:
    return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)


def blurred(field: Field, sigma: float) -> Field:
    """A Gaussian blur that is as quick when wide as when narrow."""
    if sigma < 3:
        return cv2.GaussianBlur(field, (0, 0), sigma)
    height, width = field.shape
    halved = cv2.resize(field, ((width + 1) // 2, (height + 1) // 2))
    return cv2.resize(blurred(halved, sigma / 2), (width, height))


def white_noise(rng: Generator, shape: Shape) -> Field:
    noise = rng.random(shape, np.float32)
    noise -= 0.5
    noise *= 12**0.5  # to unit spread
    return noise


def clouds(
    rng: Generator, shape: Shape, coarsest: float, finest: float, decay: float = 0.7, stretch: float = 1
) -> Field:
    """Fractal noise of about unit spread, with features between two sizes in pixels.

    Each octave is `decay` times as strong as the last; features are `stretch` times as tall as wide.
    """
    span = max(coarsest / finest, 2)
    octaves = round(math.log2(span))
    norm = math.hypot(*(decay**octave for octave in range(octaves + 1))) * _SPREAD_AFTER_RESIZING
    field: Field = np.zeros((2, 2), np.float32)
    for octave in range(octaves + 1):
        cell = finest * span ** (1 - octave / octaves)
        grid = max(2, round(shape[0] / cell / stretch)), max(2, round(shape[1] / cell))
        field = cv2.scaleAdd(white_noise(rng, grid), decay**octave / norm, resized(field, grid))
    return resized(field, shape)


def heading(angle: float | NDArray[np.floating]) -> Points:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def offsets(shape: Shape, origin: Points, angle: float) -> Field:
    """How far each pixel lies from `origin` in the direction of `angle`."""
    (x, y), (dx, dy) = origin.tolist(), heading(angle).tolist()
    rows, columns = (np.arange(length, dtype=np.float32) for length in shape)
    return (rows[:, None] - y) * dy + (columns - x) * dx


def jagged(rng: Generator, corners: Points, roughness: float, grain: float = 4) -> Points:
    """A line of fracture through `corners`, in steps of a pixel or two, straighter below `grain` pixels."""
    points = corners @ np.array([1, 1j])
    while (step := np.abs(spans := np.diff(points)).mean()) > 2:
        # A crack keeps its course from afar but swerves round every stone from close by.
        swerve = roughness * (0.45 + 0.9 * np.exp(-step / 40)) * min(1, step / grain)
        along, across = rng.uniform(0.35, 0.65, len(spans)), rng.normal(0, swerve, len(spans))
        refined = np.empty(2 * len(points) - 1, complex)
        refined[::2], refined[1::2] = points, points[:-1] + spans * (along + 1j * across)
        points = refined
    return np.stack([points.real, points.imag], axis=1)


def lumps(rng: Generator, centres: Points, radii: NDArray[np.floating], corners: int = 7) -> Points:
    """An uneven polygon around each centre, like the outline of a stone."""
    count = len(centres)
    angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, (count, corners))) * (2 * np.pi / corners)
    rims = np.cos(angles) + 1j * np.sin(angles) * rng.uniform(0.5, 1, (count, 1))
    rims *= rng.uniform(0.75, 1.15, rims.shape) * radii[:, None] * np.exp(2j * np.pi * rng.random((count, 1)))
    return centres[:, None] + np.stack([rims.real, rims.imag], axis=-1)


def fixed_point(points: Points) -> NDArray[np.int32]:
    return np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)


def as_field(levels: NDArray[Any]) -> Field:
    return levels * np.float32(1 / 255)


def filled(shape: Shape, polygons: list[Points] | Points) -> Field:
    """The share of each pixel that the polygons cover."""
    levels = np.zeros(shape, np.uint8)
    for polygon in polygons:  # one by one, or their overlaps would be holes
        cv2.fillPoly(levels, [fixed_point(polygon)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
    return as_field(levels)


def stroked(shape: Shape, lines: list[Points], width: int) -> Field:
    """The share of each pixel that the lines cover."""
    levels = np.zeros(shape, np.uint8)
    cv2.polylines(
        levels, [fixed_point(line) for line in lines], False, 255, width, cv2.LINE_AA, SUBPIXEL_BITS
    )
    return as_field(levels)
