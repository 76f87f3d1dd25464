"""The shapes of label files, each drawn as the tool that defines it does."""

import io
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from faster_coco_eval.core import mask as coco_masks
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

Points = NDArray[np.floating]  # rows of x and y
Bounds = tuple[int, int, int, int]  # top, left, bottom and right; the last two lie just outside

_FARTHEST = 1e6  # pixels: beyond this, drawing libraries overflow


def as_points(coordinates: ArrayLike) -> Points:
    flat = np.asarray(coordinates, dtype=np.float64)
    if flat.size % 2 or (flat.ndim > 1 and flat.shape[-1] != 2) or not (np.abs(flat) < _FARTHEST).all():
        raise ValueError("the points are not pairs of x and y in pixels")
    return flat.reshape(-1, 2).copy()


def bounds_of(points: Points, margin: float = 0) -> Bounds:
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return (
        math.floor(top - margin),
        math.floor(left - margin),
        math.floor(bottom + margin) + 1,
        math.floor(right + margin) + 1,
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Shape(ABC):
    label: str
    bounds: Bounds
    group: Hashable = None  # the shapes of one label and group are one instance

    def bounds_within(self, size: tuple[int, int]) -> Bounds | None:
        top, left, bottom, right = self.bounds
        top, left, bottom, right = max(top, 0), max(left, 0), min(bottom, size[0]), min(right, size[1])
        return (top, left, bottom, right) if top < bottom and left < right else None

    @abstractmethod
    def draw(self, window: Bounds) -> NDArray[np.bool_]:
        """The pixels that it covers in a window inside its bounds."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Figure(Shape):
    """Labelme's geometry: a pixel on the outline is inside, so that a sliver still shows."""

    kind: Literal["polygon", "ellipse", "line"]
    points: Points  # of an ellipse, two corners of its box
    width: int = 1

    def draw(self, window: Bounds) -> NDArray[np.bool_]:
        top, left, bottom, right = window
        canvas = Image.new("L", (right - left, bottom - top))
        pen, points = ImageDraw.Draw(canvas), (self.points - (left, top)).ravel().tolist()
        if self.kind == "polygon":
            pen.polygon(points, fill=1)
        elif self.kind == "ellipse":
            pen.ellipse(points, fill=1)
        else:
            pen.line(points, fill=1, width=self.width, joint="curve")
            pen.line(points, fill=1)  # wide strokes alone can part at a sharp bend
        return np.asarray(canvas).view(np.bool_)


@dataclass(frozen=True, slots=True, kw_only=True)
class Bitmap(Shape):
    """A PNG that fills the bounds."""

    png: bytes

    def draw(self, window: Bounds) -> NDArray[np.bool_]:
        top, left, bottom, right = self.bounds
        with Image.open(io.BytesIO(self.png)) as image:
            fitted = image.convert("L").resize((right - left, bottom - top), Image.Resampling.NEAREST)
        return np.asarray(fitted)[window[0] - top : window[2] - top, window[1] - left : window[3] - left] > 0


@dataclass(frozen=True, slots=True, kw_only=True)
class CocoPolygon(Shape):
    """COCO's geometry: a pixel is inside if its centre is. A sliver that misses them all is outlined."""

    points: Points

    def draw(self, window: Bounds) -> NDArray[np.bool_]:
        top, left, bottom, right = window
        # COCO rounds to fifths of a pixel. Doing so before the shift keeps ties from falling otherwise.
        points = np.where(self.points > 0, np.floor(5 * self.points + 0.5) / 5, self.points)
        ring = (points - (left, top)).ravel().tolist()
        [runs] = coco_masks.frPyObjects([ring], bottom - top, right - left)
        pixels = coco_masks.decode(runs).view(np.bool_)
        if pixels.any():
            return pixels
        return Figure(label=self.label, bounds=self.bounds, kind="polygon", points=self.points).draw(window)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunLengths(Shape):
    """Runs of pixels down the columns of the whole photo, in turn outside and inside."""

    ends: NDArray[np.int32]  # of the runs
    height: int

    def draw(self, window: Bounds) -> NDArray[np.bool_]:
        top, left, bottom, right = window  # COCO's own decoder would fill the whole photo for each shape
        lengths = np.diff(self.ends.clip(left * self.height, right * self.height), prepend=left * self.height)
        columns = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, self.height)
        return np.ascontiguousarray(columns[:, top:bottom].T)
