"""Drawn masks that are crowded with cracks, for timing."""

import math

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

_PITCH = 48  # px from one crack or cell to the next


def many_cracks(count: int, rng: Generator) -> NDArray[np.bool_]:
    """Short, bent cracks, each in a square of its own."""
    columns = math.ceil(math.sqrt(count))
    mask = np.zeros((columns * _PITCH, columns * _PITCH), np.uint8)
    for number in range(count):
        corners = np.column_stack([(4, 24, 44), rng.integers(4, 44, 3)])
        corners += _PITCH * np.array(divmod(number, columns))
        cv2.polylines(mask, [corners.astype(np.int32)], False, 1, 2)
    return mask > 0


def map_cracking(cells: int, rng: Generator) -> NDArray[np.bool_]:
    """One net: the borders between the cells around random points."""
    side = round(_PITCH * math.sqrt(cells))
    seeds = np.ones((side, side), np.uint8)
    seeds[tuple(rng.integers(0, side, (2, cells)))] = 0
    nearest = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)[1].astype(np.float32)
    return cv2.morphologyEx(nearest, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0


def specks(count: int, rng: Generator) -> NDArray[np.bool_]:
    """About that many, over a tenth of the mask, as a threshold leaves them on rough concrete."""
    side = round(11.5 * math.sqrt(count))
    grain = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), 1.5)
    return grain > np.quantile(grain, 0.9)


def drawn_photo(mask: NDArray[np.bool_]) -> NDArray:
    """Dark where the mask is marked, and blurred."""
    return cv2.GaussianBlur(170 - 130 * mask.astype(np.uint8), (0, 0), 1)
