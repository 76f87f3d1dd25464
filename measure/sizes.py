"""The lengths and widths of cracks, from those of their branches."""

import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats
from measure.groups import Groups, Ints, summable
from measure.lines import Strips, as_points, as_xy
from measure.scale import Scale
from measure.widths import kept_widths

_SPOT = 3  # mean widths; a 95% width above that may be a pore's, on a short crack


def on_surface(branches: Strips, scale: Scale) -> Strips:
    """In mm. A width is area ÷ length, as perspective stretches a pixel differently along and across."""
    xy = as_xy(branches.points)
    lines = Strips(branches.owners, as_points(scale.to_surface(xy)), branches.widths)
    lengthening = abs(lines.tangents) / abs(branches.tangents)
    return Strips(lines.owners, lines.points, branches.widths * scale.pixel_areas(xy) / lengthening)


def statistics(in_px: Strips, branches: Strips, cracks: Groups, unit: str) -> dict[str, NDArray]:
    """Fields of `Crack`, given the branches in pixels and in that unit, and the points of each crack."""
    widths, shares = branches.widths, (branches.steps + np.append(branches.steps[1:], 0)) / 2
    lengths = cracks.sum(shares)
    means, order = cracks.sum(shares * widths) / lengths, cracks.order(widths)
    parts = summable(shares[order] / cracks.spread(lengths))
    covered = parts.cumsum()
    before = (covered - parts)[cracks.firsts]
    medians, p95s = (widths[order[covered.searchsorted(before + share)]] for share in (0.5, 0.95))
    stretches = cracks.max(kept_widths(in_px, widths))
    return {
        f"length_{unit}": lengths,
        f"mean_width_{unit}": means,
        f"max_width_{unit}": cracks.max(widths),
        f"p95_width_{unit}": p95s,
        f"sustained_width_{unit}": np.maximum(stretches, np.where(p95s <= _SPOT * means, p95s, medians)),
    }


def widest_points(widths: Floats, cracks: Groups) -> Ints:
    """The row of each crack's greatest width: the middle one, if there are several."""
    rows = np.flatnonzero(widths >= cracks.spread(cracks.max(widths)) * (1 - 1e-9))
    ties = Groups(cracks.owners[rows])
    return rows[ties.firsts + ties.counts // 2]
