"""A shrunk copy of a photo. A spall that fills many tiles of the photo fits into one view of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cbsnet.data.sample import IGNORE, Derived, Mask, Photo, Sample


def crack_number(classes: Sequence[str]) -> int | None:
    """Cracks are the one class that is looked for at full resolution."""
    return classes.index("crack") if "crack" in classes else None


def overview_size(size: tuple[int, ...], longest: int) -> tuple[int, int]:
    shrink = min(1, longest / max(size[:2]))
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))


def shrunk(photo: Photo, longest: int) -> Photo:
    height, width = overview_size(photo.shape, longest)
    # OpenCV averages whole blocks several times faster than it does fractions of pixels.
    if (block := min(photo.shape[0] // height, photo.shape[1] // width)) > 1:
        photo = np.asarray(cv2.resize(photo, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA))


@dataclass(frozen=True, kw_only=True)
class _Overview(Derived):
    crack: int | None

    def photo(self) -> Photo:
        return shrunk(self.original.photo(), max(self.size))

    def mask(self) -> Mask:
        full = self.original.mask()
        mask = np.asarray(cv2.resize(full, self.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
        cracks = cv2.resize(
            (full == self.crack) * np.uint8(255), self.size[::-1], interpolation=cv2.INTER_AREA
        )
        mask[cracks > 0] = IGNORE  # they may or may not show at this size
        return mask


@dataclass(frozen=True)
class Overviews:
    longest: int
    crack: int | None

    def now_and_then(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """The sample or its overview, which is the likelier if it has defects to show."""
        present = sample.present - {self.crack}
        if max(sample.size) <= self.longest or rng.random() > (0.75 if present else 0.12):
            return sample
        size = overview_size(sample.size, self.longest)
        return _Overview.of(
            sample, name=f"{sample.name}/overview", size=size, present=present, crack=self.crack
        )
