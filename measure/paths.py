"""Paths through the pixels of skeletons."""

from dataclasses import dataclass

import numpy as np

from measure.groups import Bools, Groups, Ints, first_with
from measure.lines import Rows


@dataclass(frozen=True)
class Paths(Rows):
    pixels: Ints  # numbers of skeleton pixels

    @property
    def end_rows(self) -> Ints:
        return np.column_stack([self.groups.firsts, self.groups.lasts])

    @property
    def ends(self) -> Ints:
        """The first and last pixel of each path."""
        return self.pixels[self.end_rows]

    def only(self, chosen: Bools) -> "Paths":
        return self[self.groups.spread(chosen)]


def pixel_steps(skeleton: Bools) -> tuple[Ints, Ints, Paths]:
    """The x and y of a skeleton's pixels, and the pairs of them that are a step apart."""
    marked, row = skeleton.ravel(), skeleton.shape[1]
    here = np.flatnonzero(marked)
    pairs = []
    for step, detour in ((1, 0), (row, 0), (row + 1, 1), (row - 1, -1)):
        linked = marked[here + step]
        if detour:  # a corner is not also cut
            linked &= ~marked[here + row] & ~marked[here + detour]
        pairs.append(np.column_stack([np.flatnonzero(linked), np.searchsorted(here, here[linked] + step)]))
    pixels, (y, x) = np.concatenate(pairs).ravel(), np.divmod(here, row)
    return x, y, Paths(np.arange(len(pixels)) >> 1, pixels)


def chain(pieces: Paths, regions: Ints) -> Paths:
    """Join pieces wherever exactly two meet, given the region of each pixel. Paths are numbered from 0."""
    end_rows = pieces.end_rows.ravel()
    entries, begins = _walks(pieces.pixels[end_rows], regions)
    # A piece that carries a path on leaves out the pixel that the two share.
    parts, ways = Groups.sized(pieces.groups.counts[entries >> 1] - ~begins), 1 - 2 * (entries & 1)
    rows = parts.spread(end_rows[entries] + ways * ~begins) + parts.spread(ways) * parts.places
    return Paths(parts.spread(begins.cumsum() - 1), pieces.pixels[rows])


def _walks(pixels: Ints, regions: Ints) -> tuple[Ints, Bools]:
    """The ends by which the paths enter one piece after another, and whether a path begins there.

    `pixels` holds the two ends of each piece side by side, so the other end of `end` is `end ^ 1`.
    """
    ends, first_here, regions = np.arange(len(pixels)), first_with(pixels), regions[pixels]
    is_node = np.bincount(pixels)[pixels] != 2
    is_ring = np.bincount(regions, is_node)[regions] == 0
    is_node |= is_ring & (first_here == first_with(regions))
    touching = np.bincount(pixels, ends).astype(np.intp)[pixels] - ends
    # Each round looks twice as far back for the node where the walk began.
    origins, places = np.where(is_node, ends, touching ^ 1), (~is_node).astype(np.intp)
    while (farther := places[origins]).any():
        origins, places = origins[origins], places + farther
    nodes, ranks = np.flatnonzero(is_node), np.zeros_like(ends)
    ranks[nodes[first_here[nodes].argsort(kind="stable")]] = np.arange(len(nodes))
    entries = np.flatnonzero(ranks[origins] < ranks[origins[ends ^ 1]])  # one of a path's two directions
    entries = entries[(ranks[origins[entries]] * len(ends) + places[entries]).argsort()]
    return entries, is_node[entries]
