"""Widths along branches, freed of noise and of short wide spots."""

import numpy as np
from scipy.ndimage import median_filter

from measure.curves import Floats
from measure.groups import Groups
from measure.lines import Strips
from measure.smoothing import smooth

_TREND, _DETAIL = 12.0, 1.5  # smoothing scales in px
_ROUNDING = 0.6  # px by which the pixel grid alone makes a smoothed width stray
_STRETCH = (40, 5)  # the least length of a stretch that is no pore or chipped edge: in px, and in its widths


def steady(widths: Floats, branches: Groups) -> Floats:
    """The broad trend of the widths, and their detail wherever that is more than rounding can explain.

    The greatest of noisy widths is too great, and that of a trend alone would miss a short, wide gap.
    """
    padded, own = branches.mirrored(3, repeat_ends=False)
    typical = median_filter(widths[padded], 7)[own]
    widths = np.where(abs(widths - typical) > 1.5, typical, widths)
    detail, trend = smooth(widths, branches, _DETAIL), smooth(widths, branches, _TREND)
    real = np.clip(abs(detail - trend) / _ROUNDING - 1, 0, 1)
    least, most = branches.spread(branches.min(widths)), branches.spread(branches.max(widths))
    return np.clip(trend + real * (detail - trend), least, most)


def kept_widths(branches: Strips, widths: Floats) -> Floats:
    """Which of `widths`, in any unit, is kept over the stretch around each point. 0 on too short a branch."""
    groups, odometer = branches.groups, branches.odometer
    lengths = np.maximum(_STRETCH[0], _STRETCH[1] * branches.widths)
    firsts = groups.within(odometer.searchsorted(odometer - lengths / 2))
    lasts = groups.within(odometer.searchsorted(odometer + lengths / 2) - 1)
    kept = np.minimum.reduceat(np.append(widths, 0), np.column_stack([firsts, lasts + 1]).ravel())[::2]
    return np.where(lengths <= groups.spread(branches.lengths), kept, 0)
