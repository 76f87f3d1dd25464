"""Thinning splits a crossing into junctions whose discs overlap. This makes them one again."""

from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from measure.curves import Floats
from measure.groups import Bools, Groups, Ints, first_with
from measure.lines import Points
from measure.paths import Paths


def merge_crossings(paths: Paths, may_link: Bools, points: Points, radii: Floats) -> Paths:
    """Without the links inside crossings. Each end gains the pixel that stands for its junction or tip."""
    counts, ends, is_kept = paths.groups.counts, paths.ends, np.ones(len(may_link), bool)
    order = counts.argsort(kind="stable")
    links = order[may_link[order]]
    nodes = _in_order_of_appearance(ends, links)
    junctions, discs = DisjointSet(nodes), {node: (points.item(node), radii.item(node)) for node in nodes}
    for link, pair in zip(links.tolist(), ends[links].tolist(), strict=True):
        one, other = ([discs[node] for node in junctions.subset(end)] for end in pair)
        if all(abs(a - b) <= r + s + 1 for (a, r), (b, s) in product(one, other)):
            junctions.merge(*pair)
            is_kept[link] = False
    stand_ins, kept = np.arange(len(points)), order[is_kept[order]]
    stand_ins[nodes] = [junctions[node] for node in nodes]
    longer, (firsts, lasts) = Groups.sized(counts[kept] + 2), stand_ins[ends[kept]].T
    return Paths(longer.owners, longer.enclose(firsts, paths.pixels[paths.groups.rows_of(kept)], lasts))


def _in_order_of_appearance(ends: Ints, links: Ints) -> list[int]:
    """The ends of the links. Of two junctions that merge, the earlier stands for both."""
    return ends.ravel()[np.unique(first_with(ends.ravel()).reshape(-1, 2)[links])].tolist()
