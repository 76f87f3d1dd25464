"""The connected regions of a mask, kept as runs so that a large area takes little memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from measure.groups import Bools, Groups, Ints, first_with
from measure.shape import Outline


@dataclass(frozen=True)
class Region:
    """Pixels that touch by a side or a corner."""

    runs: Ints  # the row, first column and length of each, in reading order
    box: tuple[int, int, int, int]  # left, top, width and height
    area: int

    @cached_property
    def xy(self) -> Ints:
        rows, firsts, lengths = self.runs.T
        pixels = Groups.sized(lengths)
        return np.column_stack([pixels.spread(firsts) + pixels.places, pixels.spread(rows)])

    def paint(self, image: NDArray, value: int, origin: tuple[int, int] = (0, 0)) -> None:
        """Set its pixels in an image whose top left pixel lies at `origin` in the photo."""
        for row, first, length in (self.runs - (origin[1], origin[0], 0)).tolist():
            image[row, first : first + length] = value

    def outline(self) -> Outline:
        left, top, width, height = self.box
        pixels = np.zeros((height, width), np.uint8)
        self.paint(pixels, 1, (left, top))
        return Outline.of(pixels, self.area, (left, top))


@dataclass(frozen=True)
class Regions:
    """Many regions, with a row for each in every property."""

    runs: Ints
    groups: Groups  # of the runs
    photo_size: tuple[int, ...]  # height and width

    @classmethod
    def of(cls, mask: NDArray) -> "Regions":
        """The regions of marked pixels, in the reading order of their first pixels."""
        runs = find_runs(marked := marked_pixels(mask))
        return cls.grouped(runs, _first_of_region(runs, marked.shape[1] + 1), marked.shape)

    @classmethod
    def grouped(cls, runs: Ints, keys: Ints, photo_size: tuple[int, ...]) -> "Regions":
        """The runs of each key as one region."""
        order = keys.argsort(kind="stable")
        return cls(runs.take(order, axis=0), Groups.sized(Groups(keys[order]).counts), photo_size)

    def __len__(self) -> int:
        return len(self.groups.counts)

    def __iter__(self) -> Iterator[Region]:
        return map(Region, self.groups.split(self.runs), map(tuple, self.boxes.tolist()), self.areas.tolist())

    def __getitem__(self, numbers: Ints) -> "Regions":
        runs = self.runs.take(self.groups.rows_of(numbers), axis=0)
        return Regions(runs, Groups.sized(self.groups.counts[numbers]), self.photo_size)

    def holding(self, runs: Ints) -> Ints:
        """The region in which each of the runs begins, or -1."""
        places = (self.photo_size[1] + 1, 1)
        starts, others = self.runs[:, :2] @ places, runs[:, :2] @ places
        order = starts.argsort()
        before = order[starts[order].searchsorted(others, "right") - 1]
        is_held = (starts[before] <= others) & (others < starts[before] + self.runs[before, 2])
        return np.where(is_held, self.groups.owners[before], -1)

    @cached_property
    def areas(self) -> Ints:
        return self.groups.sum(self.runs[:, 2])

    @cached_property
    def boxes(self) -> Ints:
        (rows, firsts, lengths), groups = self.runs.T, self.groups
        left, top = groups.min(firsts), rows[groups.firsts]
        return np.column_stack([left, top, groups.max(firsts + lengths) - left, rows[groups.lasts] + 1 - top])

    @cached_property
    def leave_photo(self) -> Bools:
        corners, sizes = self.boxes[:, :2], self.boxes[:, 2:]
        return ((corners == 0) | (corners + sizes == self.photo_size[::-1])).any(axis=1)

    @property
    def ends(self) -> Ints:
        """The (x, y) of the runs' first pixels, and those of their last."""
        rows, firsts, lengths = self.runs.T
        return np.array([[firsts, rows], [firsts + lengths - 1, rows]]).mT

    @cached_property
    def moments(self) -> Ints:
        """Sums of x, y, x², xy and y², in half pixels from the box's middle so that they are exact."""
        rows, firsts, lengths = self.runs.T
        middles = self.groups.spread(2 * self.boxes[:, :2] + self.boxes[:, 2:] - 1)
        x, y = 2 * firsts + lengths - 1 - middles[:, 0], 2 * rows - middles[:, 1]
        sums = lengths * np.array([x, y, x * x, x * y, y * y])
        sums[2] += lengths * (lengths * lengths - 1) // 3
        return self.groups.sum(sums.T)


def find_regions(mask: NDArray) -> Iterator[Region]:
    return iter(Regions.of(mask))


def marked_pixels(mask: NDArray) -> Bools:
    mask = np.asarray(mask)
    if mask.ndim != 2:
        raise ValueError(f"A mask has a height and a width only, but this one's shape is {mask.shape}.")
    # Probabilities are never quite 0, so fractions count from a half.
    return mask > 0.5 if mask.dtype.kind == "f" else mask.astype(bool, copy=False)


def find_runs(marked: Bools) -> Ints:
    changes = np.zeros((marked.shape[0], marked.shape[1] + 1), bool)
    changes[:, :-1] = marked
    changes[:, 1:] ^= marked
    starts, ends = np.flatnonzero(changes).reshape(-1, 2).T
    return np.column_stack([*np.divmod(starts, changes.shape[1]), ends - starts])


def _first_of_region(runs: Ints, row: int) -> Ints:
    """For each run. Linking runs takes a tenth of the time of labelling a nearly empty photo."""
    starts, count = runs[:, 0] * row + runs[:, 1], len(runs)
    ends, links = starts + runs[:, 2], []
    # Two runs touch if one of them is the first that the other meets in the row above or below.
    for step in (-row, row):
        met = np.searchsorted(ends, starts + step).clip(max=count - 1)
        touches = (ends[met] >= starts + step) & (starts[met] <= ends + step)
        links.append((np.flatnonzero(touches), met[touches]))
    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return first_with(connected_components(graph, directed=False)[1])
