"""What the user knows of a photo's scale."""

import math
from dataclasses import dataclass
from pathlib import Path

from cbsnet.data.sample import Photo
from cbsnet.inspection.camera import camera_scale
from measure import Scale, find_marker


@dataclass(frozen=True)
class ScaleHint:
    """One of four ways to a scale, or none. A ValueError says what is wrong with it."""

    mm_per_px: float | None = None
    points: tuple[float, ...] | None = None  # x1, y1, x2, y2, and the mm between the two
    marker_mm: float | None = None
    distance_mm: float | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) > 1:
            raise ValueError(f"give one kind of scale, not {' and '.join(given)}")
        for name, value in given.items():
            if not 0 < (size := value[-1] if name == "points" else value) < math.inf:
                raise ValueError(f"a scale's size in mm must be above 0, not {size:g}")
        self._fixed()

    @property
    def needs_photo(self) -> bool:
        return bool(self.marker_mm or self.distance_mm)

    def _fixed(self) -> Scale | None:
        if self.points:
            x1, y1, x2, y2, length_mm = self.points
            return Scale.from_points((x1, y1), (x2, y2), length_mm)
        return Scale.uniform(self.mm_per_px) if self.mm_per_px else None

    def scale(self, size: tuple[int, ...], photo_file: Path | None, photo: Photo | None) -> Scale | None:
        """The scale of an image of this height and width."""
        if self.points and max(self.points[:4]) > max(size):
            raise ValueError(
                f"the two points are not both within its {size[1]}×{size[0]} px; was it resized?"
            )
        if self.marker_mm and photo is not None:
            return find_marker(photo, self.marker_mm)
        if self.distance_mm and photo_file:
            return camera_scale(photo_file, self.distance_mm)
        if self.needs_photo:
            raise ValueError("a scale from a marker or a distance needs the photo")
        return self._fixed()
