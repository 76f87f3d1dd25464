"""Drawn cracks whose length and width are known exactly."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from measure import Scale
from measure.curves import Floats, distances_along

SIZE = 512
STEP = 0.05  # px between the points of a centreline
COURSES = ("straight", "arc", "wave", "wander")


@dataclass(frozen=True)
class Stroke:
    """A band with square ends around a centreline."""

    points: Floats
    widths: Floats

    @property
    def length(self) -> float:
        return float(distances_along(self.points)[-1])

    def widened(self, by: float) -> "Stroke":
        return Stroke(self.points, self.widths + by)

    def covers(self, xy: Floats, roughness: Floats | float = 0) -> NDArray[np.bool_]:
        distance, nearest = KDTree(self.points).query(xy)
        between_ends = (nearest > 0) & (nearest < len(self.points) - 1)
        return between_ends & (distance <= self.widths[nearest] / 2 + roughness)

    def mask(self, roughness: Floats | None = None) -> NDArray[np.bool_]:
        """The pixels whose centres it covers, after each pixel's `roughness` has moved the edge outwards."""
        near = np.zeros((SIZE, SIZE), np.uint8)
        cv2.polylines(
            near, [self.points[::20].round().astype(np.int32)], False, 1, int(self.widths.max()) + 7
        )
        y, x = np.nonzero(near)
        near[y, x] = self.covers(np.column_stack([x, y]), 0 if roughness is None else roughness[y, x])
        return near > 0


@dataclass(frozen=True)
class Case:
    mask: NDArray[np.bool_]
    length: float
    mean_width: float
    max_width: float
    photo: NDArray[np.uint8] | None = None
    scale: Scale | None = None  # with one, the sizes are in mm

    @classmethod
    def of(cls, strokes: list[Stroke], mask: NDArray[np.bool_], photo: NDArray | None = None) -> "Case":
        widths = np.concatenate([stroke.widths for stroke in strokes])
        return cls(mask, sum(stroke.length for stroke in strokes), widths.mean(), widths.max(), photo)


def follow(headings: Floats) -> Floats:
    return np.cumsum(STEP * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)


def random_stroke(course: str, width: float, rng: np.random.Generator) -> Stroke:
    """A crack of about `width` px, in the middle of the image, at any heading."""
    along = np.arange(0, rng.uniform(220, 420), STEP)

    def sine(shortest: float, longest: float) -> Floats:
        return np.sin(2 * np.pi * along / rng.uniform(shortest, longest) + rng.uniform(0, 7))

    bend = max(60.0, 8 * width)  # the shortest wavelength: no bend is tighter than the crack is wide
    headings = np.full_like(along, rng.uniform(0, np.pi))
    if course == "arc":
        headings += along / rng.uniform(150, 400)
    elif course == "wave":
        headings += rng.uniform(0.3, 0.8) * sine(bend, 2 * bend)
    elif course == "wander":
        headings += sum(0.3 * sine(k * bend, 2 * k * bend) for k in (0.7, 1.5, 3))
    points = follow(headings)
    points += SIZE / 2 + rng.uniform(-1, 1, 2) - (points.min(axis=0) + points.max(axis=0)) / 2
    swell = 0 if course == "straight" else rng.uniform(0.1, 0.3)
    return Stroke(points, width * (1 + swell * sine(120, 300)))


def texture(grain: float, rng: np.random.Generator) -> Floats:
    """Noise with a standard deviation of 1 and features about `grain` px in radius."""
    noise = cv2.GaussianBlur(rng.normal(size=(SIZE, SIZE)).astype(np.float32), (0, 0), grain)
    return noise.astype(float) / noise.std()


def photograph(stroke: Stroke, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Uneven concrete, darkened by the share of each pixel that the crack covers, with blur and noise."""
    coverage = stroke.widened(-1.5).mask().astype(float)
    y, x = np.nonzero(stroke.widened(1.5).mask() & (coverage == 0))
    parts = (np.indices((6, 6)).reshape(2, -1, 1).T + 0.5) / 6 - 0.5
    coverage[y, x] = stroke.covers(np.column_stack([x, y])[:, None] + parts).mean(axis=1)
    concrete = rng.uniform(130, 200) + 4 * texture(1, rng) + 3 * texture(4, rng) + 8 * texture(40, rng)
    seen = cv2.GaussianBlur(concrete * (1 - rng.uniform(0.8, 0.9) * coverage), (0, 0), rng.uniform(0.6, 1.1))
    return np.clip(seen + rng.normal(0, 2, seen.shape), 0, 255).round().astype(np.uint8)


def single_cracks(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Exact masks of cracks 2 to 24 px wide."""
    for number in range(count):
        stroke = random_stroke(
            COURSES[number % len(COURSES)], np.exp(rng.uniform(np.log(2), np.log(24))), rng
        )
        yield Case.of([stroke], stroke.mask())


def hairlines(count: int, rng: np.random.Generator) -> Iterator[Case]:
    """Photos of cracks 0.7 to 4 px wide, with masks that are 1.5 to 4 px too wide, as people draw them."""
    for number in range(count):
        stroke = random_stroke(COURSES[number % len(COURSES)], rng.uniform(0.7, 4), rng)
        yield Case.of([stroke], stroke.widened(rng.uniform(1.5, 4)).mask(), photograph(stroke, rng))
