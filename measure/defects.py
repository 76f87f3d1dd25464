"""What measuring cracks and measuring patches share."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from measure.groups import Bools, batches
from measure.regions import Regions
from measure.results import Defect
from measure.scale import Scale
from measure.shape import Contour

D = TypeVar("D", bound=Defect)

_BLANK = 0.01  # the cost of a blank pixel on a sheet, against a marked one
_WIDTH_CLASS = 1024  # px; a sheet is as wide as its widest region


def in_batches(
    measure: Callable[[Regions, Scale | None], list[D]],
    regions: Regions,
    scale: Scale | None,
    limit: float = math.inf,
) -> list[D]:
    """Measure regions of like size together, about `limit` pixels at a time. The order is kept."""
    sides, has_scale = regions.boxes[:, 2:].max(axis=1), within_horizon(regions, scale)
    classes, found = sides // _WIDTH_CLASS + 1, dict[int, D]()
    costs = regions.areas + _BLANK * (sides + 2) * classes * _WIDTH_CLASS
    for numbers in batches(2 * classes + has_scale, costs, limit):
        own = measure(regions[numbers], scale if has_scale[numbers[0]] else None)
        found.update(zip(numbers.tolist(), own, strict=True))
    return [found[number] for number in range(len(regions))]


def within_horizon(regions: Regions, scale: Scale | None) -> Bools:
    """Which regions have a scale: not those that reach beyond the horizon of its surface."""
    if not scale:
        return np.zeros(len(regions), bool)
    return regions.groups.min(np.logical_and(*scale.reaches(regions.ends)))


def defect_fields(regions: Regions, outlines: list[list[Contour]], scale: Scale | None) -> dict[str, Any]:
    """The fields that every `Defect` has, each for all the regions."""
    return {
        **area_fields(regions, scale),
        "box": map(tuple, regions.boxes.tolist()),
        "outline": outlines,
        "leaves_photo": regions.leave_photo,
    }


def area_fields(regions: Regions, scale: Scale | None) -> dict[str, Any]:
    in_mm2 = regions.groups.sum(scale.areas_of_runs(regions.ends)) if scale else [None] * len(regions)
    return {"area_px": regions.areas, "area_mm2": in_mm2}


def records(kind: Callable[..., D], **fields: Iterable) -> list[D]:
    """One of `kind` for each row of the fields, with Python's own numbers in it."""
    columns = [values.tolist() if isinstance(values, np.ndarray) else values for values in fields.values()]
    return [kind(**dict(zip(fields, row, strict=True))) for row in zip(*columns, strict=True)]
