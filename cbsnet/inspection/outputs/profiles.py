"""A crack's width along its length, reduced to what a small chart can show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cbsnet.inspection.rules import Rules
from measure import Scale
from measure.curves import distances_along

COLUMNS, HEIGHT = 120, 99  # of the chart's grid
_HEADROOM = 1.1
_LABEL = 0.17  # of the height; a limit nearer than this to the next is left out
_NEAR = 2.5  # a limit is shown up to this many times the crack's greatest width


@dataclass(frozen=True, slots=True)
class Profile:
    path: str  # an SVG path on the grid
    widest: tuple[float, float]  # the greatest width's place, as shares of the chart
    limits: tuple[tuple[float, float], ...]  # each limit in mm, and its height as a share of the chart


def width_profile(branches: Sequence[Mapping[str, Any]], scale: Scale | None, rules: Rules) -> Profile:
    """The branches lie end to end. A column shows the greatest width in it, so that no peak is lost."""
    in_mm, rule = branches[0]["widths_mm"] is not None, rules.for_class("crack")
    widths = np.concatenate([branch["widths_mm" if in_mm else "widths_px"] for branch in branches])
    along, start = [], 0.0
    for branch in branches:
        points = np.array(branch["points"])
        along.append(start + distances_along(scale.to_surface(points) if scale and in_mm else points))
        start = along[-1][-1]
    places = np.concatenate(along) / (start or 1)
    columns = np.interp(np.linspace(0, 1, COLUMNS + 1), places, widths)
    np.maximum.at(columns, (places * COLUMNS).round().astype(int), widths)
    limits = [limit.mm for limit in rule.limits] if in_mm and rule and "width" in rule.size else []
    limits = limits[:1] + [limit for limit in limits[1:] if limit <= _NEAR * widths.max()]
    top = _HEADROOM * max([widths.max(), *limits]) or 1
    limits = [low for low, high in pairwise([*limits, np.inf]) if high - low > _LABEL * top]
    path = _area((columns / top * HEIGHT).round().astype(int).tolist())
    widest = float(columns.argmax() / COLUMNS), float(widths.max() / top)
    return Profile(path, widest, tuple((limit, limit / top) for limit in limits))


def _area(heights: list[int]) -> str:
    """Relative steps, and none inside a straight run, keep a page of 10,000 charts small."""
    steps = np.diff(heights)
    ends = np.flatnonzero(np.append(np.diff(steps), 1))
    runs = np.diff(ends, prepend=-1)
    lines = " ".join(
        f"{run} {-run * step}" for run, step in zip(runs.tolist(), steps[ends].tolist(), strict=True)
    )
    return f"M0 {HEIGHT}v{-heights[0]}l{lines.replace(' -', '-')}V{HEIGHT}z"
