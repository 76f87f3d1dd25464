"""Regions redrawn one below the other, each in a standard pose."""

from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats, sample
from measure.groups import Bools, Groups, Ints
from measure.lines import Points, as_points, as_xy
from measure.regions import Regions
from measure.shape import Contour, Outline

_MARGIN = 1  # of background around a region, so that each pixel has eight neighbours
_PAINTED = 250_000  # pixels at a time, as each takes 40 bytes meanwhile
_POSES = np.array(
    [np.diag(signs)[order] for signs in product((1, -1), repeat=2) for order in ([0, 1], [1, 0])]
)  # the flips and quarter turns


class Sheet:
    """Regions without their pinholes, turned so that every flip and quarter turn of one looks the same.

    Thinning favours some directions. On a sheet, that cannot make results depend on how the photo was held.
    Each region has a panel, and a point counts from the top left of the panel that is named with it.
    """

    def __init__(self, regions: Regions) -> None:
        self.regions, poses = regions, _standard_poses(regions)
        corners, sizes = regions.boxes[:, :2, None], regions.boxes[:, 2:, None]
        origins = np.minimum(poses @ corners, poses @ (corners + sizes - 1)) - _MARGIN
        self._origins = as_points((poses.mT @ origins)[..., 0])  # these three are in the photo
        self._rightwards, self._downwards = as_points(poses).T
        widths, self._heights = (abs(poses) @ sizes)[..., 0].T + 2 * _MARGIN
        self.rows = Groups.sized(self._heights)
        self.pixels = np.zeros((self._heights.sum(), widths.max()), np.uint8)
        self._paint(poses, origins[..., 0])
        panels = zip(self.rows.split(self.pixels), widths.tolist(), regions.areas.tolist(), strict=True)
        self.outlines = [_fill_pinholes(panel[:, :width], area) for panel, width, area in panels]
        edges = [outline.edges for outline in self.outlines]
        self._edges = Groups.sized(np.array([len(edge) for own in edges for edge in own]))
        self._edges_of_regions = Groups.sized(np.array([len(own) for own in edges]))
        self._edge = np.concatenate([edge for own in edges for edge in own])
        self._edge_panels = self._edges.spread(self._edges_of_regions.owners)

    def _paint(self, poses: Ints, origins: Ints) -> None:
        (rows, firsts, lengths), runs = self.regions.runs.T, self.regions.groups
        strides = (1, self.pixels.shape[1])
        per_column, per_row = runs.spread(strides @ poses).T
        shifts = runs.spread(self.rows.firsts * strides[1] - origins @ strides)
        starts = firsts * per_column + rows * per_row + shifts
        for part in np.array_split(np.arange(len(starts)), lengths.sum() // _PAINTED + 1):
            pixels = Groups.sized(lengths[part])
            places = pixels.spread(starts[part]) + pixels.spread(per_column[part]) * pixels.places
            self.pixels.ravel()[places] = 1

    @cached_property
    def edge(self) -> Ints:
        """The places of the edge pixels in the flattened sheet, in order."""
        x, y = self._edge.T
        return np.sort((self.rows.firsts[self._edge_panels] + y) * self.pixels.shape[1] + x)

    def edges_in_photo(self) -> list[list[Contour]]:
        xy = as_xy(self.to_photo(as_points(self._edge), self._edge_panels)).astype(np.int32)
        return self._edges_of_regions.split(self._edges.split(xy))

    def coverage(self, x: Floats, y: Floats, panels: Ints) -> Floats:
        """1 inside the region and 0 outside, blended across its edge."""
        return sample(self.pixels, x, np.minimum(y, self._heights[panels] - 1), self.rows.firsts[panels])

    def clearance(self, points: Points, panels: Ints, most: float | Floats = np.inf) -> Floats:
        """How far points inside their regions are from the edge, up to `most`, by a search row by row."""
        width, x, y = self.pixels.shape[1], points.real, points.imag
        edge = np.concatenate([[-2 * self.pixels.size], self.edge, [3 * self.pixels.size]])  # far stops
        own_row = np.rint(y)
        starts, down = (self.rows.firsts[panels] + own_row.astype(np.intp)) * width, own_row - y
        squares, waiting, step = np.full(len(x), (most - 0.5) ** 2), np.arange(len(x)), 0
        while len(waiting):
            columns = x[waiting]
            for way in {step, -step}:
                row = starts[waiting] + way * width
                after = edge.searchsorted(row + np.ceil(columns).astype(np.intp))
                aside = np.minimum(edge[after] - row - columns, columns - (edge[after - 1] - row))
                squares[waiting] = np.minimum(squares[waiting], aside**2 + (down[waiting] + way) ** 2)
            step += 1
            waiting = waiting[squares[waiting] > (step - abs(down[waiting])) ** 2]
        return np.sqrt(squares) + 0.5

    def to_photo(self, points: Points, panels: Ints) -> Points:
        turned = points.real * self._rightwards[panels] + points.imag * self._downwards[panels]
        return self._origins[panels] + turned

    def at_border(self, points: Points, panels: Ints) -> Bools:
        """Which points lie on the photo's border or beyond it."""
        (x, y), (height, width) = as_xy(self.to_photo(points, panels)).T, self.regions.photo_size
        return (x < 0) | (y < 0) | (x > width - 1) | (y > height - 1)


def _fill_pinholes(panel: NDArray[np.uint8], area: int) -> Outline:
    outline = Outline.of(panel, area)
    for pinhole in outline.pinholes:
        cv2.fillPoly(panel, [pinhole], 1)
    return outline


def _standard_poses(regions: Regions) -> Ints:
    """The poses in which the regions' moments are greatest."""
    x, y, xx, xy, yy = regions.moments.T
    (a, b), (c, d) = _POSES.transpose(1, 2, 0)[..., None]  # a pose takes (x, y) to (ax + by, cx + dy)
    moments = [a * x + b * y, c * x + d * y, a * a * xx + b * b * yy, (a * d + b * c) * xy]
    # Where a symmetric region meets the border settles its ties.
    off_centre = 2 * regions.boxes[:, :2] + regions.boxes[:, 2:] - regions.photo_size[::-1]
    x, y = off_centre.T * regions.leave_photo
    keys = np.array([*moments, a * x + b * y, c * x + d * y])
    return _POSES[np.lexsort(-keys[::-1], axis=0)[0]]
