"""From pixels in a photo to millimetres on the concrete."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scale:
    """A homography from the photo to the surface, which is taken to be flat."""

    matrix: Floats
    source: str

    @classmethod
    def uniform(cls, mm_per_px: float, source: str = "given") -> "Scale":
        """For a photo taken square on."""
        if not 0 < mm_per_px < math.inf:
            raise ValueError(f"the scale must be above 0 mm per pixel, not {mm_per_px:g}")
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), source)

    @classmethod
    def from_points(cls, first: Point, second: Point, distance_mm: float) -> "Scale":
        """The paper's Eq. 13: a known length ÷ its pixels."""
        if not (pixels := math.dist(first, second)):
            raise ValueError("the two points are the same")
        return cls.uniform(distance_mm / pixels, "two points")

    @classmethod
    def from_camera(cls, distance_mm: float, focal_px: float, focal_mm: float = 0) -> "Scale":
        """For a thin lens that is focused on a surface `distance_mm` in front of it."""
        if distance_mm <= 2 * focal_mm:
            raise ValueError(f"{distance_mm:g} mm is too near for a {focal_mm:g} mm lens; is it in metres?")
        return cls.uniform((distance_mm - focal_mm) / focal_px, "camera")

    def _depth(self, points: Floats) -> Floats:
        return points @ self.matrix[2, :2] + self.matrix[2, 2]

    def covers(self, points: NDArray) -> bool:
        return bool(self.reaches(points).all())

    def reaches(self, points: NDArray) -> NDArray[np.bool_]:
        """Which points lie on this side of the surface's horizon."""
        return self._depth(points) > 0

    def to_surface(self, points: Floats) -> Floats:
        return (points @ self.matrix[:2, :2].T + self.matrix[:2, 2]) / self._depth(points)[:, None]

    def pixel_areas(self, points: NDArray) -> Floats:
        """The mm² that a pixel covers at each point."""
        return abs(np.linalg.det(self.matrix)) / self._depth(points) ** 3

    def areas_of_runs(self, ends: NDArray) -> Floats:
        """The mm² of runs along rows, given their first and last pixels: the integral of `pixel_areas`."""
        first, last = ends
        before, after = self._depth(first - (0.5, 0)), self._depth(last + np.array((0.5, 0)))
        shares = (last[:, 0] - first[:, 0] + 1) * (before + after) / 2 / (before * after) ** 2
        return abs(np.linalg.det(self.matrix)) * shares


def as_scale(mm_per_px: float | Scale | None) -> Scale | None:
    return mm_per_px if mm_per_px is None or isinstance(mm_per_px, Scale) else Scale.uniform(mm_per_px)
