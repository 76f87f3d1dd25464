"""The three ways of measuring that the benchmark compares."""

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
    return Sizes(length, np.count_nonzero(case.mask) / length, widths.max(initial=0))


def _measured(case: Case, method: str) -> Sizes:
    cracks = measure_cracks(case.mask, case.photo, method=method)
    length = sum(crack.length_px for crack in cracks)
    area = sum(crack.length_px * crack.mean_width_px for crack in cracks)
    return Sizes(length, area / max(length, 1), max((crack.max_width_px for crack in cracks), default=0))


METHODS: dict[str, Callable[[Case], Sizes]] = {
    "Paper's method": lambda case: _measured(case, "paper"),
    "Pixel count": count_pixels,
    "Ours": lambda case: _measured(case, "normals"),
}
