"""Widths along a branch, freed of noise."""

import numpy as np
from scipy.ndimage import median_filter

from measure.curves import Floats, smooth

_TREND, _DETAIL = 12.0, 1.5  # smoothing scales in px
_ROUNDING = 0.6  # px by which the pixel grid alone makes a smoothed width stray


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
