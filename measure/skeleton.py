"""A region's skeleton as paths between its tips and junctions, without spurs."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from measure.curves import Floats, distances_along, norms
from measure.regions import Canvas
from measure.thinning import thin

_SPUR_ALLOWANCE = 5  # px; a branch's skeleton is longer than this plus the width of its junction

Path = list[int]  # numbers of skeleton pixels


@dataclass(frozen=True)
class Skeleton:
    points: Floats
    radii: Floats  # of the largest disc that fits around each point
    paths: list[Path]  # each begins and ends with a node: a tip, or the pixel that stands for a junction

    @classmethod
    def of(cls, canvas: Canvas) -> "Skeleton":
        pixels = thin(canvas.pixels, canvas.edge)
        points, steps = pixel_steps(pixels)
        skeleton = cls(points, canvas.clearance(points), chain(steps.tolist()))
        while len(paths := skeleton._without_spurs()) < len(skeleton.paths):
            skeleton = cls(points, skeleton.radii, chain(paths))
        return cls(points, skeleton.radii, chain(skeleton._with_close_junctions_merged()))

    @property
    def degrees(self) -> Counter[int]:
        """How many paths meet at each end: 1 at a tip."""
        return Counter(end for path in self.paths for end in (path[0], path[-1]))

    def _length(self, path: Path) -> float:
        return distances_along(self.points[path])[-1]

    def _all_overlap(self, nodes: list[int]) -> bool:
        points, radii = self.points[nodes], self.radii[nodes]
        return bool((norms(points - points[:, None]) <= radii + radii[:, None] + 1).all())

    def _without_spurs(self) -> list[Path]:
        degrees, spurs = self.degrees, []
        for number, path in enumerate(self.paths):
            tip, root = sorted((path[0], path[-1]), key=degrees.__getitem__)
            if degrees[tip] == 1 and degrees[root] > 2:
                length = self._length(path)
                if length < 2 * self.radii[root] + _SPUR_ALLOWANCE:
                    spurs.append((length + self.radii[tip], root, number))
        dropped = set()
        for _, root, number in sorted(spurs):
            if degrees[root] > 2:  # where a crack ends in spurs, the longest is its end
                degrees[root] -= 1
                dropped.add(number)
        return [path for number, path in enumerate(self.paths) if number not in dropped]

    def _with_close_junctions_merged(self) -> list[Path]:
        """Thinning splits a crossing into junctions whose discs overlap."""
        degrees, kept = self.degrees, []
        junctions = DisjointSet(degrees)
        for path in sorted(self.paths, key=len):
            ends = [path[0], path[-1]]
            is_link = (
                min(degrees[end] for end in ends) > 2 and self._length(path) <= self.radii[ends].sum() + 1
            )
            if is_link and self._all_overlap([*junctions.subset(ends[0]), *junctions.subset(ends[1])]):
                junctions.merge(*ends)
            else:
                kept.append(path)
        return [[junctions[path[0]], *path, junctions[path[-1]]] for path in kept]


def pixel_steps(skeleton: NDArray[np.uint8]) -> tuple[Floats, NDArray[np.intp]]:
    """The (x, y) of a skeleton's pixels, and the pairs of them that are a step apart."""
    marked, row = skeleton.view(bool).ravel(), skeleton.shape[1]
    here = np.flatnonzero(marked)
    pairs = []
    for step, detour in ((1, 0), (row, 0), (row + 1, 1), (row - 1, -1)):
        linked = marked[here + step]
        if detour:  # a corner is not also cut
            linked &= ~marked[here + row] & ~marked[here + detour]
        pairs.append(np.column_stack([np.flatnonzero(linked), np.searchsorted(here, here[linked] + step)]))
    return np.column_stack([here % row, here // row]).astype(float), np.concatenate(pairs)


def chain(pieces: list[Path]) -> list[Path]:
    """Join pieces wherever exactly two meet."""
    meeting = defaultdict(list)
    for number, piece in enumerate(pieces):
        meeting[piece[0]].append(number)
        meeting[piece[-1]].append(number)
    paths, unused = [], [True] * len(pieces)
    nodes = [end for end, numbers in meeting.items() if len(numbers) != 2]
    for start in nodes or list(meeting)[:1]:  # a ring has no node
        for number in meeting[start]:
            path = [start]
            while unused[number]:
                unused[number], piece = False, pieces[number]
                path += piece[1:] if piece[0] == path[-1] else piece[-2::-1]
                if len(onward := meeting[path[-1]]) == 2:
                    number = sum(onward) - number
            if len(path) > 1:
                paths.append(path)
    return paths
