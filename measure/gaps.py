"""Gaps where a crack fades for a few pixels: between two tips that point at each other."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.spatial import cKDTree

from measure.curves import Floats, norms, unit
from measure.regions import Region
from measure.shape import mean_width

_HEADING_SPAN = 12  # px of crack, beyond twice its width, that give a tip its direction
_FOLD = 0.9  # at a tip, the edge's points one span before and after are less than this many spans apart


@dataclass(frozen=True)
class Gap:
    start: tuple[int, int]
    end: tuple[int, int]
    width: float  # of the thinner side


@dataclass(frozen=True)
class _Tip:
    place: Floats
    heading: Floats
    width: float
    reach: float  # the length of its piece: a speck says little of where a crack goes on
    region: int


def find_gaps(regions: Iterable[Region], longest: float, degrees: float) -> list[Gap]:
    """Gaps of up to `longest` px, within `degrees` of both tips' directions. No two share a tip."""
    tips = [tip for number, region in enumerate(regions) for tip in _tips(region, number)]
    if not tips:
        return []
    places = np.array([tip.place for tip in tips])
    pairs = cKDTree(places).query_pairs(longest, output_type="ndarray")
    lengths = norms(places[pairs[:, 0]] - places[pairs[:, 1]])
    gaps, taken = [], set[int]()
    for _, pair in sorted(zip(lengths.tolist(), pairs.tolist(), strict=True)):
        one, other = tips[pair[0]], tips[pair[1]]
        is_free = one.region != other.region and taken.isdisjoint(pair)
        if is_free and _points_at(one, other, degrees) and _points_at(other, one, degrees):
            taken.update(pair)
            (x1, y1), (x2, y2) = places[pair].astype(int).tolist()
            gaps.append(Gap((x1, y1), (x2, y2), min(one.width, other.width)))
    return gaps


def _points_at(tip: _Tip, other: _Tip, degrees: float) -> bool:
    (x, y), (dx, dy) = (other.place - tip.place).tolist(), tip.heading.tolist()
    ahead, aside = x * dx + y * dy, abs(x * dy - y * dx)
    return 0 < ahead <= tip.reach and aside <= tip.width / 2 + ahead * math.tan(math.radians(degrees))


def _tips(region: Region, number: int) -> Iterator[_Tip]:
    """Where the outer edge folds back on itself. That takes a fraction of the time of a skeleton."""
    reach = math.hypot(*region.box[2:])
    if reach < _HEADING_SPAN:
        return
    outline = region.outline()
    edge, width = outline.outer[0].astype(float), mean_width(outline.edges, region.area)
    span = min(round(_HEADING_SPAN + 2 * width), len(edge) // 4)
    before, after = np.roll(edge, span, axis=0), np.roll(edge, -span, axis=0)
    chords = norms(after - before)
    inwards, outwards = edge - before, after - edge
    # The crotch of a fork folds too, but the other way round.
    is_convex = inwards[:, 0] * outwards[:, 1] <= inwards[:, 1] * outwards[:, 0]
    folds = is_convex & (chords < _FOLD * span) & (chords == minimum_filter1d(chords, span, mode="wrap"))
    for index in np.flatnonzero(folds & ~np.roll(folds, 1)):
        yield _Tip(edge[index], unit(inwards[index] - outwards[index]), width, reach, number)
