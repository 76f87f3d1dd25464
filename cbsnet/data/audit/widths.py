"""How wide the labelled cracks are, roughly: from the outline of each, without a skeleton."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray


def widths_and_lengths(cracks: NDArray[np.bool_]) -> Iterator[tuple[float, float]]:
    """For each connected crack, the sides of the rectangle that has its area and its perimeter."""
    outlines, hierarchy = cv2.findContours(cracks.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas, perimeters = np.zeros(len(outlines)), np.zeros(len(outlines))
    for index, outline in enumerate(outlines):
        parent = hierarchy[0, index, 3]
        crack, sign = (index, 1) if parent < 0 else (parent, -1)
        # An outline runs through the centres of pixels: Pick's theorem gives their number.
        areas[crack] += sign * (cv2.contourArea(outline) + 1) + len(outline) / 2
        perimeters[crack] += cv2.arcLength(outline, closed=True) + 4 * sign
    for area, perimeter in zip(areas[areas > 0], perimeters[areas > 0], strict=True):
        length = perimeter / 4 + math.sqrt(max(perimeter**2 / 16 - area, 0))
        yield area / length, length
