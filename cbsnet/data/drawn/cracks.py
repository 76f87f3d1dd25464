"""Cracks: jagged, tapering and branching, from hairlines narrower than a pixel to gaps with chipped edges."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import Voronoi

from cbsnet.data.drawn.shapes import (
    SUBPIXEL_BITS,
    Field,
    Points,
    Shape,
    as_field,
    blurred,
    clouds,
    fixed_point,
    heading,
    jagged,
    log_uniform,
    lumps,
    ramp,
)
from cbsnet.data.drawn.stains import LIME, run_down
from cbsnet.data.drawn.wall import CRACK, Wall

_SUPERSAMPLING = 4
_NARROWEST = 0.7  # pixels: anything finer would be labelled but lost in the grain
_CHIPPING_WIDTH = 2  # pixels: wider cracks lose bits of their edges


@dataclass(frozen=True)
class Strand:
    """An unbranched run of a crack."""

    points: Points
    widths: NDArray[np.floating]  # at each point, in pixels


def draw_cracks(wall: Wall) -> None:
    rng = wall.rng
    roughness = rng.uniform(0.09, 0.21)
    width = log_uniform(rng, 0.7, min(13, wall.size / 16))
    if rng.random() < 0.12:
        strands = list(_mesh(wall, min(width, 1 + width / 4), roughness))
    else:
        strands = list(_tree(wall, width, roughness))
        for _ in range(rng.poisson(0.35)):
            strands += _tree(wall, width * rng.uniform(0.3, 1), roughness)
    open_crack(wall, strands)


def _strand(
    rng: Generator, corners: Points, width: float, roughness: float, ends: tuple[float, float]
) -> Strand:
    """`ends` are the shares of `width` that are left at its first and last point."""
    points = jagged(rng, corners, roughness, grain=3 + 2.5 * width)
    taper = np.interp(np.linspace(0, 1, len(points)), (0, 0.3, 0.5, 1), (ends[0], 1, 1, ends[1]))
    swelling = np.exp(0.32 * clouds(rng, (1, len(points)), 90, 2, decay=0.75)[0])
    swelling *= rng.uniform(0.7, 1.3, len(points))
    widths = np.maximum(width * taper * swelling, _NARROWEST)
    ragged = (
        0.13 * (widths - _NARROWEST) * np.sin(np.linspace(0, np.pi, len(points))) ** 0.2
    )  # the ends stay put
    return Strand(points + rng.standard_normal(points.shape) * ragged[:, None], widths)


def _tree(wall: Wall, width: float, roughness: float) -> Iterator[Strand]:
    """A trunk, which starts at the rim of a spall if there is one, and its branches."""
    rng = wall.rng
    angle = wall.level_or_plumb() + rng.normal(0, 0.15) if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    reach = heading(angle) * wall.size * rng.uniform(0.3, 0.9)
    spalled = np.argwhere(wall.mask[::4, ::4])[:, ::-1] * 4
    middle = rng.choice(spalled) if len(spalled) and rng.random() < 0.6 else wall.anywhere(0.2)
    corners = np.array([middle - reach, middle, middle + reach * rng.uniform(0.5, 1.2)])
    trunk = _strand(rng, corners, width, roughness, (_end(wall, corners[0]), _end(wall, corners[2])))
    yield trunk
    yield from _branches(rng, trunk, roughness, rng.uniform(0.3, 3))


def _end(wall: Wall, point: Points) -> float:
    """A crack closes to a tip, unless it runs on out of the picture."""
    return 0 if ((point > 0) & (point < wall.size)).all() else wall.rng.uniform(0.4, 1.2)


def _branches(rng: Generator, parent: Strand, roughness: float, expected: float) -> Iterator[Strand]:
    course = parent.points[-1] - parent.points[0]
    for fork in rng.integers(len(parent.points), size=rng.poisson(expected)):
        start, width = parent.points[fork], parent.widths[fork] * rng.uniform(0.35, 0.8)
        if rng.random() < 0.3:  # it rejoins, around an island
            end = parent.points[min(fork + rng.integers(8, 40), len(parent.points) - 1)]
            corners = np.array(
                [start, (start + end) / 2 + rng.normal(0, 0.2, 2) * np.hypot(*(end - start)), end]
            )
            yield _strand(rng, corners, width, roughness, (1, 1))
            continue
        angle = np.arctan2(course[1], course[0]) + rng.choice([-1, 1]) * rng.uniform(0.35, 1.3)
        end = start + heading(angle) * np.hypot(*course) * log_uniform(rng, 0.05, 0.5)
        branch = _strand(rng, np.array([start, end]), width, roughness, (1, 0))
        yield branch
        yield from _branches(rng, branch, roughness, expected / 4)


def _mesh(wall: Wall, width: float, roughness: float) -> Iterator[Strand]:
    """Map cracking: the borders between random cells, fading away from a centre."""
    rng, side = wall.rng, int(wall.rng.integers(5, 9))
    grid = np.indices((side, side)).reshape(2, -1).T + rng.random((side**2, 2))
    cells, centre = Voronoi((grid / side * 1.6 - 0.3) * wall.size), wall.anywhere(0.3)
    reach = wall.size * rng.uniform(0.45, 0.9)
    for ridge in cells.ridge_vertices:
        corners = cells.vertices[ridge]
        strength = 1 - (np.hypot(*(corners - centre).T) / reach) ** 2
        if min(ridge) >= 0 and strength.min() > 0 and rng.random() < 0.9:
            yield _strand(rng, corners, width * strength.mean() * rng.uniform(0.6, 1.2), roughness, (1, 1))


def _coverage(rng: Generator, shape: Shape, strands: list[Strand]) -> Field:
    """The share of each pixel that the gap takes."""
    segments = np.concatenate([np.stack([s.points[:-1], s.points[1:]], axis=1) for s in strands])
    segments = (segments + 0.5) * _SUPERSAMPLING - 0.5
    widths = np.concatenate([strand.widths[1:] for strand in strands]) * _SUPERSAMPLING
    levels: cv2.typing.MatLike = np.zeros((shape[0] * _SUPERSAMPLING, shape[1] * _SUPERSAMPLING), np.uint8)
    thicknesses = np.rint(widths - 1).astype(int)  # OpenCV draws a pixel wider than told
    for thickness in np.unique(thicknesses).tolist():
        alike = list(fixed_point(segments[thicknesses == thickness]))
        cv2.polylines(levels, alike, False, 255, thickness, cv2.LINE_8, SUBPIXEL_BITS)
    chipped = (widths > _CHIPPING_WIDTH * _SUPERSAMPLING) & (rng.random(len(widths)) < rng.uniform(0.01, 0.1))
    radii = widths[chipped] * rng.uniform(0.6, 1.4, chipped.sum())
    centres = segments[chipped, 0] + rng.normal(0, 0.25, (len(radii), 2)) * radii[:, None]
    for chip in fixed_point(lumps(rng, centres, radii, corners=5)):
        cv2.fillConvexPoly(levels, chip, 255, cv2.LINE_8, SUBPIXEL_BITS)
    for _ in range(_SUPERSAMPLING // 2):  # halving has a fast path
        levels = cv2.resize(levels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return as_field(levels)


def open_crack(wall: Wall, strands: list[Strand]) -> None:
    """Draw and label a crack wherever the wall is still sound."""
    if not strands:
        return
    rng, sound = wall.rng, wall.mask == 0
    gap = _coverage(rng, wall.shape, strands) * sound
    # A hairline covers less than half of any pixel, so its centre line keeps its label in one piece.
    labelled = (gap >= 0.5).view(np.uint8)
    cv2.polylines(labelled, [np.rint(strand.points).astype(np.int32) for strand in strands], False, 1)
    wall.mask[labelled.view(bool) & sound] = CRACK

    if rng.random() < 0.4:
        _seep(wall, labelled.astype(np.float32))
    dust = ramp(wall.clouds(40, 2.5, decay=1), -0.7, 2) * rng.uniform(0.25, 0.6)
    wall.stain(gap * (1 - dust) * rng.uniform(0.5, 0.92), (0.08, 0.04, 0))
    wall.lift(blurred(gap, 0.9) * (dust - 1) * rng.uniform(0.3, 2.5))


def _seep(wall: Wall, crack: Field) -> None:
    """Water that comes through leaves a damp or a white halo, which is not part of the crack."""
    rng, spread = wall.rng, log_uniform(wall.rng, 2, 12)
    near = np.minimum(blurred(crack, spread) * spread * 2, 1)
    halo = np.clip(near * (0.8 + 0.45 * wall.clouds(90, 8) + 0.25 * wall.mottle), 0, 1)
    if rng.random() < 0.72:
        wall.stain(halo * rng.uniform(0.15, 0.4), (0.15, 0.08, 0))
    else:
        wall.paint(np.maximum(halo, run_down(wall, halo)) * rng.uniform(0.4, 0.85), LIME)
