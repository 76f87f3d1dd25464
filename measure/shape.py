"""The outline of a region, and the cells in it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

_SMALLEST_CELL = 25  # px², through the pixels around the hole
_MESH_SHARE = 0.1  # of the outline; one small eye in a long crack does not make a mesh

Contour = NDArray  # n × (x, y), the mask's own pixels along an edge


@dataclass(frozen=True)
class Outline:
    """The edges of a mask. A hole is a cell if it is wider than the crack around it, else a pinhole."""

    outer: list[Contour]
    cells: list[Contour]
    pinholes: list[Contour]

    @classmethod
    def of(cls, pixels: NDArray[np.uint8], area: float, origin: tuple[int, int] = (0, 0)) -> "Outline":
        outer, holes = [], []
        for contour in cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=origin)[0]:
            enclosed = cv2.contourArea(contour, oriented=True)  # holes run the other way round
            if enclosed > 0:
                holes.append((enclosed, contour[:, 0]))
            else:
                outer.append(contour[:, 0])
        if not holes:
            return cls(outer, [], [])
        sizeable = [hole for enclosed, hole in holes if enclosed >= _SMALLEST_CELL]
        limit = max(_SMALLEST_CELL, mean_width(outer + sizeable, area) ** 2)
        cells = [hole for enclosed, hole in holes if enclosed >= limit]
        return cls(outer, cells, [hole for enclosed, hole in holes if enclosed < limit])

    @property
    def edges(self) -> list[Contour]:
        return self.outer + self.cells

    @property
    def is_mesh(self) -> bool:
        return bool(self.cells) and _perimeter(self.cells) > _MESH_SHARE * _perimeter(self.edges)


def mean_width(edges: list[Contour], area: float) -> float:
    """Of a strip with this area and these edges."""
    return 2 * area / max(_perimeter(edges), 1)


def _perimeter(contours: list[Contour]) -> float:
    return sum(cv2.arcLength(contour, closed=True) for contour in contours)
