"""The three ways of measuring that the benchmark compares, in px, or in mm if a case has a scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

from cbsnet.studies.measurement.strokes import Case
from measure import measure_cracks


class Sizes(NamedTuple):
    length: float
    mean_width: float
    max_width: float


def count_pixels(case: Case) -> Sizes:
    """The usual recipe: scikit-image's skeleton and a distance transform, both of the whole mask."""
    skeleton = skeletonize(case.mask)
    length = int(np.count_nonzero(skeleton)) or 1
    widths = 2 * distance_transform_edt(case.mask)[skeleton]
    k = case.scale.pixel_areas(np.argwhere(case.mask)[:, ::-1]).mean() ** 0.5 if case.scale else 1
    return Sizes(k * length, k * np.count_nonzero(case.mask) / length, k * widths.max(initial=0))


def _measured(case: Case, method: str) -> Sizes:
    cracks, unit = (
        measure_cracks(case.mask, case.photo, case.scale, method=method),
        "mm" if case.scale else "px",
    )
    lengths, means, maxima = (
        np.array([getattr(crack, f"{size}_{unit}") for crack in cracks]) for size in Sizes._fields
    )
    return Sizes(lengths.sum(), lengths @ means / (lengths.sum() or 1), maxima.max(initial=0))


METHODS: dict[str, Callable[[Case], Sizes]] = {
    "Paper's method": lambda case: _measured(case, "paper"),
    "Pixel count": count_pixels,
    "Ours": lambda case: _measured(case, "normals"),
}
