"""The skeletons of a sheet's regions, as paths between their tips and junctions, without spurs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from measure.crossings import merge_crossings
from measure.curves import Floats
from measure.groups import Bools, Groups, Ints
from measure.lines import Lines, Points
from measure.paths import Paths, chain, pixel_steps
from measure.sheet import Sheet
from measure.thinning import thin

_SPUR_ALLOWANCE = 5  # px; a branch's skeleton is longer than this plus the width of its junction


@dataclass(frozen=True)
class Skeleton:
    points: Points
    panels: Ints
    radii: Floats  # of the largest disc that fits around each point
    paths: Paths  # each begins and ends with a node: a tip, or the pixel that stands for a junction

    @classmethod
    def of(cls, sheet: Sheet, wanted: Bools) -> "Skeleton":
        """Of the regions that are wanted."""
        pixels = thin(sheet.pixels * sheet.rows.spread(wanted)[:, None], sheet.edge)
        x, y, steps = pixel_steps(pixels.view(bool))
        points, panels = x + 1j * sheet.rows.places[y], sheet.rows.owners[y]
        skeleton = cls(points, panels, sheet.clearance(points, panels), chain(steps, panels))
        return skeleton._without_spurs()._with_crossings_merged()

    @cached_property
    def degrees(self) -> Ints:
        """How many paths end at each pixel: 1 at a tip."""
        return np.bincount(self.paths.ends.ravel(), minlength=len(self.points))

    @property
    def _lengths(self) -> Floats:
        return Lines(self.paths.owners, self.points[self.paths.pixels]).lengths

    def _without_spurs(self) -> "Skeleton":
        """Dropping spurs can make new ones, so the regions that had any are looked at again."""
        rest, done = self, self.paths[:0]
        while (spurs := rest._spurs()).any():
            panels = self.panels[rest.paths.ends[:, 0]]
            again = np.isin(panels, panels[spurs])
            done = done.then(rest.paths.only(~again))
            rest = replace(self, paths=chain(rest.paths.only(again & ~spurs), self.panels))
        return replace(self, paths=done.then(rest.paths))

    def _spurs(self) -> Bools:
        degrees, lengths, (firsts, lasts) = self.degrees, self._lengths, self.paths.ends.T
        tips, roots = np.where(degrees[firsts] == 1, (firsts, lasts), (lasts, firsts))
        is_spur = (degrees[tips] == 1) & (degrees[roots] > 2)
        is_spur &= lengths < 2 * self.radii[roots] + _SPUR_ALLOWANCE
        spurs = np.flatnonzero(is_spur)
        spurs = spurs[np.lexsort(((lengths + self.radii[tips])[spurs], roots[spurs]))]
        # Where a crack ends in spurs, the longest is its end.
        is_spur[spurs] = Groups(roots[spurs]).places < degrees[roots[spurs]] - 2
        return is_spur

    def _with_crossings_merged(self) -> "Skeleton":
        ends = self.paths.ends
        may_link = (self.degrees[ends] > 2).all(axis=1) & (self._lengths <= self.radii[ends].sum(axis=1) + 1)
        paths = merge_crossings(self.paths, may_link, self.points, self.radii)
        return replace(self, paths=chain(paths, self.panels))
