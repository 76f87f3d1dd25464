"""Many lines in one array.

A point is the complex number x + iy, so `abs` gives a length, `sign` a heading, and 1j a quarter turn.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats
from measure.groups import Groups, Ints, summable

Points = NDArray[np.complex128]


def as_points(xy: NDArray) -> Points:
    return np.ascontiguousarray(xy, float).view(complex)[..., 0]


def as_xy(points: Points) -> Floats:
    return np.ascontiguousarray(points)[..., None].view(float)


def dot(vectors: Points, others: Points) -> Floats:
    return vectors.real * others.real + vectors.imag * others.imag


def across(points: Points, headings: Points, offsets: NDArray) -> tuple[Floats, Floats]:
    """The x and the y at `offsets` from the points, along their headings."""
    return points.real + headings.real * offsets, points.imag + headings.imag * offsets


@dataclass(frozen=True)
class Rows:
    """Arrays with a row for each point of some lines. `[::-1]` turns all of them round."""

    owners: Ints  # the number of the line

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.owners)

    @property
    def _arrays(self) -> list[NDArray]:
        return [getattr(self, field.name) for field in fields(self)]

    def __getitem__(self, rows: slice | NDArray) -> Self:
        return type(self)(*(values[rows] for values in self._arrays))

    def then(self, others: Self, first: int | None = None) -> Self:
        """These lines and the others, whose numbers count on from `first`, or else from the last of these."""
        first = self.owners.max(initial=-1) + 1 if first is None else first
        parts = self, replace(others, owners=others.owners + first)
        return type(self)(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    def renumbered(self, numbers: Ints) -> Self:
        """With the line `numbers[0]` first and called 0, and so on. Every line must be among them."""
        owners = Groups(numbers).by_owner(np.arange(len(numbers)))[self.owners]
        return replace(self, owners=owners)[owners.argsort(kind="stable")]

    def at_least(self, count: int) -> Self:
        """The lines with that many points."""
        is_long = self.groups.counts >= count
        return self if is_long.all() else self[self.groups.spread(is_long)]


@dataclass(frozen=True)
class Lines(Rows):
    points: Points

    @staticmethod
    def single(xy: NDArray) -> "Lines":
        return Lines(np.zeros(len(xy), np.intp), as_points(xy))

    @cached_property
    def steps(self) -> Floats:
        """From the point before; 0 for a line's first."""
        steps = np.empty(len(self.points))
        steps[1:] = abs(self.points[1:] - self.points[:-1])
        steps[self.groups.firsts] = 0
        return steps

    @cached_property
    def odometer(self) -> Floats:
        """The distance along all the lines, with a pixel between one and the next."""
        steps = summable(self.steps)
        steps[self.groups.firsts] = 1
        return steps.cumsum()

    @property
    def along(self) -> Floats:
        return self.odometer - self.groups.spread(self.odometer[self.groups.firsts])

    @property
    def lengths(self) -> Floats:
        return self.odometer[self.groups.lasts] - self.odometer[self.groups.firsts]

    @property
    def tangents(self) -> Points:
        """From the point before to the point after."""
        return self.points[self.groups.shifted(1)] - self.points[self.groups.shifted(-1)]

    @property
    def normals(self) -> Points:
        return -1j * np.sign(self.tangents)

    def resampled(self) -> "Lines":
        """In even steps of about a pixel."""
        if not len(self.points):
            return Lines(self.owners, self.points)
        gaps = np.maximum(np.rint(self.lengths), 1)
        even = Groups(self.groups.labels.repeat(gaps.astype(np.intp) + 1))
        along = summable(even.places * even.spread(self.lengths / gaps))
        along += even.spread(self.odometer[self.groups.firsts])
        return Lines(even.owners, np.interp(along, self.odometer, self.points))


@dataclass(frozen=True)
class Strips(Lines):
    widths: Floats
