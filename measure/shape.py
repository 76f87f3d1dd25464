"""What a crack's outline alone tells: its cells, its direction and its type."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

CRACK_TYPES = ("longitudinal", "transverse", "oblique", "mesh")
DEFAULT_AXIS = 0.0  # degrees anticlockwise from the photo's rows: a girder seen from its side

_SECTOR = 22.5  # degrees on either side of the axis, and of its normal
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
        sizeable = [hole for enclosed, hole in holes if enclosed >= _SMALLEST_CELL]
        limit = max(_SMALLEST_CELL, mean_width(outer + sizeable, area) ** 2)
        cells = [hole for enclosed, hole in holes if enclosed >= limit]
        return cls(outer, cells, [hole for enclosed, hole in holes if enclosed < limit])

    @property
    def edges(self) -> list[Contour]:
        return self.outer + self.cells

    @property
    def is_mesh(self) -> bool:
        return _perimeter(self.cells) > _MESH_SHARE * _perimeter(self.edges)


def mean_width(edges: list[Contour], area: float) -> float:
    """Of a strip with this area and these edges."""
    return 2 * area / max(_perimeter(edges), 1)


def _perimeter(contours: list[Contour]) -> float:
    return sum(cv2.arcLength(contour, closed=True) for contour in contours)


def direction(xy: NDArray) -> float:
    """The long axis of pixels, in degrees from 0 to 180, anticlockwise as the photo is seen."""
    x, y = (values - values.mean() for values in xy.T)
    return float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y)) / 2 + 180) % 180


def classify(degrees: float, is_mesh: bool, axis_degrees: float) -> str:
    if is_mesh:
        return "mesh"
    off_axis = abs((degrees - axis_degrees + 90) % 180 - 90)
    if off_axis <= _SECTOR:
        return "longitudinal"
    return "transverse" if off_axis >= 90 - _SECTOR else "oblique"


def pixels_of(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The (x, y) of each marked pixel; several times as fast as `np.argwhere`."""
    return np.stack(np.divmod(np.flatnonzero(mask), mask.shape[1])[::-1], axis=1)


def crack_type(mask: NDArray[np.bool_], axis_degrees: float = DEFAULT_AXIS) -> str:
    """One of `CRACK_TYPES` for the mask of one crack, which may be in several pieces."""
    mask = np.ascontiguousarray(mask, dtype=bool)
    xy = pixels_of(mask)
    if not len(xy):
        raise ValueError("An empty mask has no crack type.")
    return classify(direction(xy), Outline.of(mask.view(np.uint8), len(xy)).is_mesh, axis_degrees)
