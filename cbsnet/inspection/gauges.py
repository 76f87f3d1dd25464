"""Cracks that the user gauged on site, from a CSV of readings and the masks and photos that it names."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.images import BadFile
from cbsnet.data.readers.folder import Folder
from cbsnet.data.sample import DEFAULT_CLASSES, Photo
from cbsnet.inspection.image_table import Row, read_rows
from cbsnet.inspection.mask_set import MaskSet, read_pair
from cbsnet.inspection.scale_table import SCALE_COLUMNS
from cbsnet.inspection.scales import ScaleHint
from measure import Scale

_SIZE_COLUMNS = ("length_mm", "mean_width_mm", "max_width_mm")
_NEAR = 50  # px from a reading's place to its crack

Sizes = tuple[float, float, float]  # length, mean and maximum width in mm; NaN where not gauged


@dataclass(frozen=True)
class _Reading:
    sizes: Sizes
    place: tuple[float, ...]
    hint: ScaleHint | None


@dataclass(frozen=True)
class GaugedCrack:
    name: str
    sizes: Sizes
    mask: NDArray[np.bool_]
    photo: Photo | None
    scale: Scale


class Gauges:
    """Yields one crack at a time, as photos are large. Rows that give none are left in `failures`."""

    def __init__(self, path: Path, masks: MaskSet, photos: Folder | None, hint: ScaleHint) -> None:
        self._path, self._masks, self._photos, self._hint = path, masks, photos, hint
        self._files = {file.name: file for file in masks.rasters}
        self._rows = read_rows(path, (*_SIZE_COLUMNS, "x", "y", *SCALE_COLUMNS), _reading, self._files)
        self.failures = list(masks.failures)

    def __iter__(self) -> Iterator[GaugedCrack]:
        for row in self._rows:
            try:
                yield self._crack(row)
            except (BadFile, ValueError) as cause:
                self.failures.append(BadFile(self._path, f"line {row.line}, {row.name}: {cause}"))

    def _crack(self, row: Row[_Reading]) -> GaugedCrack:
        if len(row.fits) != 1:
            raise ValueError(f"it could be {' or '.join(row.fits)}" if row.fits else "no mask has its name")
        (name,), reading = row.fits, row.value
        mask, photo, photo_file = read_pair(self._masks, self._files[name], self._photos)
        if not (scale := (reading.hint or self._hint).scale(mask.shape, photo_file, photo)):
            raise ValueError(f"no scale; give --mm-per-px, or a column {' or '.join(SCALE_COLUMNS)}")
        cracks = mask == DEFAULT_CLASSES.index("crack")
        if not cracks.any():
            raise ValueError("its mask has no crack")
        if reading.place:
            cracks = _crack_at(cracks, *reading.place)
            name += " at {:g}, {:g}".format(*reading.place)
        if not scale.covers(np.argwhere(cracks)[:, ::-1]):
            raise ValueError("the crack is not on the marker's surface")
        return GaugedCrack(name, reading.sizes, cracks, photo, scale)


def _reading(numbers: dict[str, float]) -> _Reading:
    gauged = [numbers[column] for column in _SIZE_COLUMNS if column in numbers]
    if not gauged or not all(0 < size < math.inf for size in gauged):
        raise ValueError(f"a reading is a number above 0 in {' or '.join(_SIZE_COLUMNS)}")
    length, mean, widest = (numbers.pop(column, math.nan) for column in _SIZE_COLUMNS)
    if len(place := tuple(numbers.pop(axis) for axis in "xy" if axis in numbers)) == 1:
        raise ValueError("a place needs both x and y")
    return _Reading((length, mean, widest), place, ScaleHint(points=None, **numbers) if numbers else None)


def _crack_at(cracks: NDArray[np.bool_], x: float, y: float) -> NDArray[np.bool_]:
    rows, columns = np.nonzero(cracks)
    distances = np.hypot(columns - x, rows - y)
    if not distances.min() <= _NEAR:
        raise ValueError(f"its mask has no crack within {_NEAR} px of {x:g}, {y:g}")
    labels = cv2.connectedComponents(cracks.view(np.uint8))[1]
    return labels == labels[rows, columns][distances.argmin()]
