"""The geometry of cracks and patches, from a mask and, if there is one, its photo. Needs no torch."""

from measure.cracks import METHODS, measure_cracks
from measure.kinds import CRACK_TYPES, DEFAULT_AXIS, crack_type
from measure.marker import find_marker, marker_cells, marker_corners
from measure.patches import measure_patches
from measure.results import Branch, Crack, Defect, Patch
from measure.scale import Scale

__all__ = [
    "CRACK_TYPES",
    "DEFAULT_AXIS",
    "METHODS",
    "Branch",
    "Crack",
    "Defect",
    "Patch",
    "Scale",
    "crack_type",
    "find_marker",
    "marker_cells",
    "marker_corners",
    "measure_cracks",
    "measure_patches",
]
