"""Rows of many small things in one array, so that one NumPy call serves them all.

What a group gives never depends on the other groups, not even in its rounding.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


class Groups:
    """The rows of an owner lie together, and are a group. No group is empty."""

    def __init__(self, owners: Ints) -> None:
        is_bound = np.ones(len(owners) + 1, bool)
        is_bound[1:-1] = owners[1:] != owners[:-1]
        bounds = is_bound.nonzero()[0]
        self.firsts, self.lasts, self.counts = bounds[:-1], bounds[1:] - 1, bounds[1:] - bounds[:-1]
        self.owners, self.labels = owners, owners[self.firsts]  # of each row, and of each group

    @classmethod
    def sized(cls, counts: Ints) -> "Groups":
        """With owners 0, 1, 2 and so on."""
        return cls(np.arange(len(counts)).repeat(counts))

    @cached_property
    def places(self) -> Ints:
        """Each row's number within its group."""
        return np.arange(len(self.owners)) - self.spread(self.firsts)

    def spread(self, values: NDArray) -> NDArray:
        """Each group's value for each of its rows."""
        return values.repeat(self.counts, axis=0)

    def by_owner(self, values: NDArray) -> NDArray:
        """The groups' values as a table in which to look up owners."""
        table = np.zeros(self.labels.max(initial=0) + 1, values.dtype)
        table[self.labels] = values
        return table

    def split(self, values: NDArray | list) -> list:
        return [values[a:b] for a, b in zip(self.firsts.tolist(), (self.lasts + 1).tolist(), strict=True)]

    def sum(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self.firsts)

    def mean(self, values: NDArray) -> NDArray:
        return (self.sum(values).T / self.counts).T

    def min(self, values: NDArray) -> NDArray:
        return np.minimum.reduceat(values, self.firsts)

    def max(self, values: NDArray) -> NDArray:
        return np.maximum.reduceat(values, self.firsts)

    def order(self, values: NDArray) -> Ints:
        """The rows that sort each group."""
        order, numbers = values.argsort(), np.arange(len(self.counts))
        small = numbers.astype(np.min_scalar_type(len(numbers)))  # NumPy sorts small types by radix
        return order[self.spread(small)[order].argsort(kind="stable")]

    def middles(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """The lower and upper median."""
        order, half = self.order(values), self.counts // 2
        return values[order[self.lasts - half]], values[order[self.firsts + half]]

    def median(self, values: NDArray) -> NDArray:
        return np.add(*self.middles(values)) / 2

    def span(self, marked: Bools) -> tuple[Ints, Ints]:
        """For each row, the first and last marked row of its group. With none, the first is the greater."""
        rows = np.arange(len(marked))
        firsts, lasts = self.min(np.where(marked, rows, len(rows))), self.max(np.where(marked, rows, -1))
        return self.spread(firsts), self.spread(lasts)

    def within(self, rows: Ints) -> Ints:
        """For each row another, or else the nearest one in its group."""
        return np.minimum(np.maximum(rows, self.spread(self.firsts)), self.spread(self.lasts))

    def shifted(self, by: int | Ints) -> Ints:
        return self.within(np.arange(len(self.owners)) + by)

    def mirrored(self, margin: int, repeat_ends: bool) -> tuple[Ints, Ints]:
        """Rows that give each group a mirrored margin for a filter, and where its own lie among them."""
        padded = Groups.sized(self.counts + 2 * margin)
        period = padded.spread(2 * (self.counts - 1 + repeat_ends))
        places = (padded.places - margin) % period
        rows = padded.spread(self.firsts) + np.minimum(places, period - repeat_ends - places)
        return rows, self.spread(padded.firsts + margin) + self.places

    def enclose(self, firsts: NDArray, inner: NDArray, lasts: NDArray) -> NDArray:
        """The values of all rows, given those of each group's first and last, and those between."""
        values, is_inner = np.empty(len(self.owners), inner.dtype), np.ones(len(self.owners), bool)
        is_inner[self.firsts] = is_inner[self.lasts] = False
        values[self.firsts], values[is_inner], values[self.lasts] = firsts, inner, lasts
        return values

    def rows_of(self, numbers: Ints) -> Ints:
        """The rows of these groups, in this order."""
        counts = self.counts[numbers]
        return (self.lasts[numbers] + 1 - counts.cumsum()).repeat(counts) + np.arange(counts.sum())


def batches(kinds: Ints, costs: NDArray, limit: float) -> Iterator[Ints]:
    """The numbers of things, in batches of one kind that cost about `limit`."""
    order = np.lexsort((costs, kinds))
    breaks = (np.diff(kinds[order]) != 0) | (np.diff(costs[order].cumsum() // limit) != 0)
    yield from np.split(order, breaks.nonzero()[0] + 1) if len(order) else ()


def summable(values: NDArray) -> NDArray:
    """Rounded to binary fractions whose running sum is exact, whatever came before them."""
    return np.rint(values * 2.0**32) / 2.0**32


def first_with(keys: Ints) -> Ints:
    """For each row, the first that has its key."""
    firsts = np.full(keys.max(initial=0) + 1, len(keys))
    np.minimum.at(firsts, keys, np.arange(len(keys)))
    return firsts[keys]
