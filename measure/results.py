"""What measuring gives. Positions are (x, y) in the photo. Without a scale, sizes in mm are None."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats, distances_along


@dataclass(frozen=True, eq=False)
class Branch:
    """A centreline between two tips or junctions, and the width at each of its points."""

    points: Floats
    widths_px: Floats
    widths_mm: Floats | None = None

    @property
    def along_px(self) -> Floats:
        return distances_along(self.points)


@dataclass(frozen=True, kw_only=True, eq=False)
class Defect:
    area_px: int  # the mask's pixels
    area_mm2: float | None
    box: tuple[int, int, int, int]  # left, top, width and height
    outline: list[NDArray[np.int32]]  # the edge pixels: the outer edge first, then those around holes
    leaves_photo: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Patch(Defect):
    """A defect that is an area, such as spalling."""

    diameter_px: float  # the greatest distance across it
    diameter_mm: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Crack(Defect):
    """A defect that is a line. Its length is that of all its branches."""

    length_px: float
    mean_width_px: float
    max_width_px: float
    p95_width_px: float
    sustained_width_px: float  # the greatest width, leaving out short spots such as pores
    width_uncertainty_px: float  # ± at 95%, of the width at the widest place
    length_mm: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    p95_width_mm: float | None = None
    sustained_width_mm: float | None = None
    width_uncertainty_mm: float | None = None
    max_width_at: tuple[float, float]
    width_source: str  # "photo" or "mask"
    note: str  # why a photo that was given could not be used
    direction_degrees: float
    type: str
    branches: list[Branch]

    @property
    def centreline(self) -> list[Floats]:
        return [branch.points for branch in self.branches]
