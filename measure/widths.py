"""Widths along a branch, freed of noise and of short wide spots."""

import numpy as np
from scipy.ndimage import median_filter

from measure.curves import Floats, smooth

_TREND, _DETAIL = 12.0, 1.5  # smoothing scales in px
_ROUNDING = 0.6  # px by which the pixel grid alone makes a smoothed width stray
_STRETCH = (40, 5)  # the least length of a stretch that is no pore or chipped edge: in px, and in its widths


def steady(widths: Floats) -> Floats:
    """The broad trend of the widths, and their detail wherever that is more than rounding can explain.

    The greatest of noisy widths is too great, and that of a trend alone would miss a short, wide gap.
    """
    typical = median_filter(widths, 7, mode="mirror")
    widths = np.where(abs(widths - typical) > 1.5, typical, widths)
    detail = smooth(widths, _DETAIL)
    trend = smooth(widths, _TREND)
    real = np.clip(abs(detail - trend) / _ROUNDING - 1, 0, 1)
    return np.clip(trend + real * (detail - trend), widths.min(), widths.max())


def widest_stretch(along_px: Floats, widths_px: Floats, widths: Floats) -> float:
    """The greatest of `widths`, in any unit, that a branch keeps over a stretch. 0 if it is too short."""
    lengths = np.maximum(_STRETCH[0], _STRETCH[1] * widths_px)
    ends = along_px.searchsorted(along_px[:, None] + lengths[:, None] * (-0.5, 0.5))
    kept = np.minimum.reduceat(np.append(widths, 0), ends.ravel())[::2]
    return float(kept[lengths <= along_px[-1]].max(initial=0))
