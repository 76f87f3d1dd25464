"""The geometry of cracks, from a mask and, if there is one, its photo. Needs no torch."""

from measure.shape import CRACK_TYPES, DEFAULT_AXIS, crack_type

__all__ = ["CRACK_TYPES", "DEFAULT_AXIS", "crack_type"]
