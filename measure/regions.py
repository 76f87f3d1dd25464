"""The connected regions of a mask, each redrawn alone in a standard pose."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from measure.curves import Floats, sample
from measure.scale import Scale
from measure.shape import Outline

_MARGIN = 1  # of background around a canvas, so that each pixel has eight neighbours
_POSES = np.array(
    [np.diag(signs)[order] for signs in product((1, -1), repeat=2) for order in ([0, 1], [1, 0])]
)  # the flips and quarter turns


@dataclass(frozen=True)
class Region:
    """Pixels that touch by a side or a corner, kept as runs so that a large area takes little memory."""

    runs: NDArray[np.intp]  # the row, first column and length of each, in reading order
    photo_size: tuple[int, int]  # height and width

    @cached_property
    def area(self) -> int:
        return int(self.runs[:, 2].sum())

    @cached_property
    def xy(self) -> NDArray[np.intp]:
        rows, firsts, lengths = self.runs.T
        columns = np.repeat(firsts - lengths.cumsum() + lengths, lengths) + np.arange(self.area)
        return np.column_stack([columns, np.repeat(rows, lengths)])

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        """The (x, y) of the runs' first pixels, and those of their last."""
        rows, firsts, lengths = self.runs.T
        return np.array([[firsts, rows], [firsts + lengths - 1, rows]]).mT

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        rows, firsts, lengths = self.runs.T
        left, top = int(firsts.min()), int(rows[0])
        return left, top, int((firsts + lengths).max()) - left, int(rows[-1]) + 1 - top

    @property
    def leaves_photo(self) -> bool:
        left, top, width, height = self.box
        return 0 in (left, top, self.photo_size[0] - top - height, self.photo_size[1] - left - width)

    def scale_within(self, scale: Scale | None) -> Scale | None:
        """The scale, unless the region reaches beyond the horizon of the scale's surface."""
        return scale if scale and scale.covers(self.ends) else None

    def overlap(self, runs: NDArray[np.intp]) -> "Region":
        """Those of the runs that begin in it."""
        places = (self.photo_size[1] + 1, 1)
        starts, others = self.runs[:, :2] @ places, runs[:, :2] @ places
        before = starts.searchsorted(others, "right") - 1
        return Region(runs[(before >= 0) & (others < (starts + self.runs[:, 2])[before])], self.photo_size)

    def paint(self, image: NDArray, value: int, origin: tuple[int, int] = (0, 0)) -> None:
        """Set its pixels in an image whose top left pixel lies at `origin` in the photo."""
        for row, first, length in (self.runs - (origin[1], origin[0], 0)).tolist():
            image[row, first : first + length] = value

    def outline(self) -> Outline:
        left, top, width, height = self.box
        pixels = np.zeros((height, width), np.uint8)
        self.paint(pixels, 1, (left, top))
        return Outline.of(pixels, self.area, (left, top))


def marked_pixels(mask: NDArray) -> NDArray[np.bool_]:
    mask = np.asarray(mask)
    if mask.ndim != 2:
        raise ValueError(f"A mask has a height and a width only, but this one's shape is {mask.shape}.")
    # Probabilities are never quite 0, so fractions count from a half.
    return mask > 0.5 if mask.dtype.kind == "f" else mask.astype(bool, copy=False)


def find_regions(mask: NDArray) -> Iterator[Region]:
    """The regions of marked pixels, in the reading order of their first pixels."""
    starts, ends = _runs(mask := marked_pixels(mask))
    if not len(starts):
        return
    row = mask.shape[1] + 1
    runs, labels = np.column_stack([*np.divmod(starts, row), ends - starts]), _labels(starts, ends, row)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    for members in sorted(groups, key=lambda members: members[0]):
        yield Region(runs[members], (mask.shape[0], mask.shape[1]))


def _runs(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Where runs start, and where they have ended, counted along rows with one more pixel of background."""
    changes = np.zeros((marked.shape[0], marked.shape[1] + 1), bool)
    changes[:, :-1] = marked
    changes[:, 1:] ^= marked
    return np.flatnonzero(changes).reshape(-1, 2).T


def _labels(starts: NDArray[np.intp], ends: NDArray[np.intp], row: int) -> NDArray[np.intp]:
    """The region of each run. Linking runs takes a tenth of the time of labelling a nearly empty photo."""
    # Two runs touch if one of them is the first that the other meets in the row above or below.
    links = []
    for step in (-row, row):
        met = np.searchsorted(ends, starts + step).clip(max=len(starts) - 1)
        touches = (ends[met] >= starts + step) & (starts[met] <= ends + step)
        links.append((np.flatnonzero(touches), met[touches]))
    runs, others = np.hstack(links)
    graph = coo_array((np.ones(len(runs)), (runs, others)), shape=(len(starts), len(starts)))
    return connected_components(graph, directed=False)[1]


class Canvas:
    """A region without its pinholes, turned so that every flip and quarter turn of it looks the same.

    Thinning favours some directions. On a canvas, that cannot make results depend on how the photo was held.
    """

    def __init__(self, region: Region) -> None:
        self._photo_size, self.leaves_photo = region.photo_size, region.leaves_photo
        self._pose, self._origin = _standard_pose(region)
        self.xy = region.xy @ self._pose.T - self._origin
        x, y = self.xy.T
        self.pixels = np.zeros((y.max() + 1 + _MARGIN, x.max() + 1 + _MARGIN), np.uint8)
        self.pixels[y, x] = 1
        self.outline = Outline.of(self.pixels, len(x))
        for pinhole in self.outline.pinholes:
            cv2.fillPoly(self.pixels, [pinhole], 1)
        self.edge = np.concatenate(self.outline.edges)

    @cached_property
    def _edge_tree(self) -> cKDTree:
        return cKDTree(self.edge, balanced_tree=False, compact_nodes=False)

    def coverage(self, points: Floats) -> Floats:
        """1 inside the region and 0 outside, blended across its edge."""
        return sample(self.pixels, points)

    def clearance(self, points: Floats) -> Floats:
        """How far points inside the region are from its edge."""
        return self._edge_tree.query(points)[0] + 0.5

    def to_photo(self, points: Floats) -> Floats:
        return (points + self._origin) @ self._pose

    def at_border(self, points: Floats) -> NDArray[np.bool_]:
        """Which points lie on the photo's border or beyond it."""
        x, y = self.to_photo(points).T
        return (x < 0) | (y < 0) | (x > self._photo_size[1] - 1) | (y > self._photo_size[0] - 1)


def _standard_pose(region: Region) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The pose in which the region's moments are greatest, and its canvas's origin in that pose."""
    left, top, width, height = region.box
    corners = np.array([[left, top], [left + width - 1, top + height - 1]])
    centred = 2 * region.xy - corners.sum(axis=0)  # whole numbers, so that equal moments tie exactly
    border = corners.sum(axis=0) + 1 - region.photo_size[::-1]  # settles the ties of a symmetric region
    first, second = _POSES @ centred.sum(axis=0), _POSES @ (centred.T @ centred) @ _POSES.mT
    moments = np.hstack([first, second.reshape(-1, 4), _POSES @ border * region.leaves_photo]).tolist()
    pose = _POSES[moments.index(max(moments))]
    return pose, (corners @ pose.T).min(axis=0) - _MARGIN
