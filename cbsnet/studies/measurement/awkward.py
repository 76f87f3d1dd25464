"""Drawn cracks of known size in the forms that trip up a skeleton."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from cbsnet.studies.measurement.strokes import (
    COURSES,
    SIZE,
    STEP,
    Case,
    Stroke,
    follow,
    random_stroke,
    texture,
)
from measure.curves import Floats
from measure.lines import Lines, as_xy

_MIDDLE = np.full(2, SIZE / 2)


def _width(rng: Generator) -> float:
    return rng.uniform(3, 12)


def _any_stroke(rng: Generator, width: float | None = None) -> Stroke:
    return random_stroke(str(rng.choice(COURSES)), width or _width(rng), rng)


def _ray(start: Floats, heading: float, length: float, width: float, curvature: float = 0) -> Stroke:
    points = start + follow(heading + curvature * np.arange(0, length, STEP))
    return Stroke(points, np.full(len(points), width))


def _union(strokes: list[Stroke]) -> Case:
    return Case.of(strokes, np.any([stroke.mask() for stroke in strokes], axis=0))


def _star(rng: Generator, turns: list[float]) -> Case:
    """Slightly curved arms from one point."""
    heading, width = rng.uniform(0, 2 * np.pi), _width(rng)
    arms = [
        _ray(_MIDDLE, heading + turn, rng.uniform(120, 220), width, rng.uniform(-1, 1) / 1000)
        for turn in turns
    ]
    case = _union(arms)
    case.mask[np.hypot(*(np.indices((SIZE, SIZE)) - SIZE / 2)) <= width / 2] = True
    return case


def fork(rng: Generator, degrees: tuple[float, float] = (25, 120)) -> Case:
    opening = np.radians(rng.uniform(*degrees))
    first = rng.uniform(0, opening / 2)
    return _star(rng, [np.pi, first, first - opening])


def crossing(rng: Generator, degrees: tuple[float, float] = (30, 90)) -> Case:
    angle = np.radians(rng.uniform(*degrees))
    return _star(rng, [0, np.pi, angle, angle + np.pi])


def hairpin(rng: Generator) -> Case:
    return _star(rng, [0, np.radians(rng.uniform(10, 45))])


def ring(rng: Generator) -> Case:
    radius, width = rng.uniform(30, 200), _width(rng)
    centre = _MIDDLE + rng.uniform(-1, 1, 2)
    mask = abs(np.hypot(*(np.indices((SIZE, SIZE)).T - centre).T) - radius) <= width / 2
    return Case(mask, 2 * np.pi * radius, width, width)


def mesh(rng: Generator) -> Case:
    """Two sets of four cracks across each other."""
    first, width, strokes = rng.uniform(0, np.pi), _width(rng), []
    for heading in (first, first + np.radians(rng.uniform(70, 110))):
        along, aside = np.array([[np.cos(heading), np.sin(heading)], [-np.sin(heading), np.cos(heading)]])
        for offset in np.linspace(-90, 90, 4) + rng.uniform(-10, 10, 4):
            strokes.append(_ray(_MIDDLE + offset * aside - 190 * along, heading, 380, width))
    return _union(strokes)


def zigzag(rng: Generator) -> Case:
    """Straight pieces of 15 to 30 px that turn by 30° to 90°."""
    turns = np.radians(rng.uniform(15, 45, 10)) * (-1) ** np.arange(10)
    headings = np.repeat(rng.uniform(0, 2 * np.pi) + turns, (rng.uniform(15, 30, 10) / STEP).astype(int))
    points = follow(headings)
    return _union([Stroke(points + _MIDDLE - points.mean(axis=0), np.full(len(points), rng.uniform(1.5, 6)))])


def ragged_edges(rng: Generator) -> Case:
    stroke = _any_stroke(rng, rng.uniform(5, 12))
    return Case.of([stroke], stroke.mask(roughness=0.6 * texture(1, rng)))


def pinholes(rng: Generator) -> Case:
    case = _union([_any_stroke(rng, rng.uniform(5, 12))])
    inner = cv2.erode(case.mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    case.mask[inner & (rng.random(inner.shape) < 0.05)] = False
    return case


def spurs(rng: Generator) -> Case:
    stroke = _any_stroke(rng)
    case, sideways = _union([stroke]), as_xy(Lines.single(stroke.points).normals)
    for place in np.linspace(0.1, 0.9, 8) * len(stroke.points):
        root, side = stroke.points[int(place)], sideways[int(place)] * rng.choice([-1, 1])
        length = stroke.widths[int(place)] / 2 + rng.uniform(2, 5)
        case.mask[_ray(root, np.arctan2(side[1], side[0]), length, 2).mask()] = True
    return case


def off_the_photo(rng: Generator) -> Case:
    """A crack from near the middle that leaves by a border. Only what is in the photo counts."""
    start = _MIDDLE + rng.uniform(-150, 150, 2)
    stroke = _ray(start, rng.uniform(0, 2 * np.pi), 700, _width(rng), rng.uniform(-1, 1) / 1000)
    seen = np.logical_and.accumulate((abs(stroke.points - (SIZE - 1) / 2) <= SIZE / 2).all(axis=1))
    return Case.of([Stroke(stroke.points[seen], stroke.widths[seen])], stroke.mask())


def rounded_ends(rng: Generator) -> Case:
    """The length runs from tip to tip."""
    stroke = _any_stroke(rng)
    case, xy = _union([stroke]), np.indices((SIZE, SIZE)).T
    for end in (0, -1):
        case.mask[np.linalg.norm(xy - stroke.points[end], axis=2) <= stroke.widths[end] / 2] = True
    return Case(case.mask, case.length + stroke.widths[[0, -1]].mean(), case.mean_width, case.max_width)


def one_pixel_wide(rng: Generator) -> Case:
    stroke = _any_stroke(rng)
    return _union([Stroke(stroke.points, np.ones(len(stroke.points)))])


FORMS: dict[str, Callable[[Generator], Case]] = {
    "Forks of 25° to 120°": fork,
    "Crossings of 30° to 90°": crossing,
    "Rings": ring,
    "Meshes": mesh,
    "Ragged edges": ragged_edges,
    "Pinholes": pinholes,
    "Spurs": spurs,
    "Running off the photo": off_the_photo,
    "Rounded ends": rounded_ends,
    "One pixel wide": one_pixel_wide,
    "Zigzags": zigzag,
}
# Their arms overlap for many widths, and the mask does not show where they meet.
SHARP_FORMS: dict[str, Callable[[Generator], Case]] = {
    "Crossings of 10° to 15°": partial(crossing, degrees=(10, 15)),
    "Forks of 10° to 15°": partial(fork, degrees=(10, 15)),
    "Hairpins of 10° to 45°": hairpin,
}
