"""A crack's direction, and its type."""

import numpy as np

from measure.curves import Floats
from measure.groups import Bools
from measure.regions import Regions, find_runs
from measure.shape import Outline

CRACK_TYPES = ("longitudinal", "transverse", "oblique", "mesh")
DEFAULT_AXIS = 0.0  # degrees anticlockwise from the photo's rows: a girder seen from its side

_SECTOR = 22.5  # degrees on either side of the axis, and of its normal


def directions(regions: Regions) -> Floats:
    """The long axes, in degrees from 0 to 180, anticlockwise as the photo is seen."""
    (x, y, xx, xy, yy), count = regions.moments.T.astype(float), regions.areas
    doubled = np.arctan2(2 * (x * y - count * xy), count * (xx - yy) - x * x + y * y)
    return (np.degrees(doubled) / 2 + 180) % 180


def classify(degrees: float, is_mesh: bool, axis_degrees: float) -> str:
    if is_mesh:
        return "mesh"
    off_axis = abs((degrees - axis_degrees + 90) % 180 - 90)
    if off_axis <= _SECTOR:
        return "longitudinal"
    return "transverse" if off_axis >= 90 - _SECTOR else "oblique"


def crack_type(mask: Bools, axis_degrees: float = DEFAULT_AXIS) -> str:
    """One of `CRACK_TYPES` for the mask of one crack, which may be in several pieces."""
    runs = find_runs(mask := np.ascontiguousarray(mask, dtype=bool))
    if not len(runs):
        raise ValueError("An empty mask has no crack type.")
    whole = Regions.grouped(runs, np.zeros(len(runs), np.intp), mask.shape)
    is_mesh = Outline.of(mask.view(np.uint8), whole.areas.item()).is_mesh
    return classify(directions(whole).item(), is_mesh, axis_degrees)
