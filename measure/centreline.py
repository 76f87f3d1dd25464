"""A crack's centreline: sections along each branch, carried on to its true tips and junctions."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from measure.curves import Floats, across, distances_along, norms, unit
from measure.regions import Canvas
from measure.sections import Sections, cut_sections
from measure.skeleton import Path, Skeleton

_TIP_ZONE, _JUNCTION_ZONE = 1.75, 1.5  # radii within which the skeleton is bent; a square end's hook is √2
_FARTHEST_MOVE = 10  # radii; forks sharper than about 8° stay where thinning put them
_TIP_STEP = 0.25  # px


@dataclass(frozen=True)
class Stretch:
    """A branch on its canvas. One that is crowded between junctions has no sections."""

    start: Floats
    sections: Sections | None
    end: Floats


def trace(canvas: Canvas) -> list[Stretch]:
    """The branches of a region. At least one of them has sections."""
    stretches = [] if _is_blob(canvas) else _follow(canvas, Skeleton.of(canvas))
    return stretches if any(stretch.sections for stretch in stretches) else [_long_axis(canvas)]


def _is_blob(canvas: Canvas) -> bool:
    """Whether the region is short and convex, so that its skeleton says nothing of its length."""
    outline = canvas.outline.outer[0]
    sides = np.add(cv2.minAreaRect(outline)[1], 1)
    is_convex = cv2.contourArea(outline) >= 0.9 * cv2.contourArea(cv2.convexHull(outline))
    return bool(sides.max() < 4 * sides.min() and is_convex and not canvas.outline.cells)


def _long_axis(canvas: Canvas) -> Stretch:
    """The middle line of the smallest rectangle around the region, as wide as its area requires."""
    corners = cv2.boxPoints(cv2.minAreaRect(canvas.outline.outer[0])).astype(float)
    side = max(corners[1] - corners[0], corners[2] - corners[1], key=norms)
    length, heading = norms(side) + 1, unit(side) if side.any() else np.array([1.0, 0.0])
    line = corners.mean(axis=0) + np.linspace(-0.5, 0.5, max(5, int(length)))[:, None] * length * heading
    return Stretch(line[0], Sections(line[1:-1], np.full(len(line) - 2, len(canvas.xy) / length)), line[-1])


def _follow(canvas: Canvas, skeleton: Skeleton) -> list[Stretch]:
    degrees = skeleton.degrees
    tips = {node for node, degree in degrees.items() if degree == 1}
    cores = [_core(canvas, skeleton, path, tips) for path in skeleton.paths]
    arms = defaultdict(list)
    for path, core in zip(skeleton.paths, cores, strict=True):
        if core:
            arms[path[0]].append(core)
            arms[path[-1]].append(core[::-1])
    places = {
        node: (_tip if node in tips else _junction)(
            canvas, skeleton.points[node], skeleton.radii[node], arms[node]
        )
        for node in degrees
    }
    stretches = []
    for path, core in zip(skeleton.paths, cores, strict=True):
        for node in (path[0], path[-1]):
            if core and node not in tips:
                core = _beyond(core, skeleton.points[node], places[node], skeleton.radii[node])
            core = core and core[::-1]
        start, end = places[path[0]], places[path[-1]]
        if core or norms(end - start) > skeleton.radii[path].min():  # else the two halves of a crossing
            stretches.append(Stretch(start, core, end))
    return stretches


def _core(canvas: Canvas, skeleton: Skeleton, path: Path, tips: set[int]) -> Sections | None:
    """Sections along a path, leaving out where it hooks into a corner or bends towards a junction."""
    path, zones = path[1:-1], []
    for walk in (path, path[::-1]):
        along, radii = distances_along(skeleton.points[walk]), skeleton.radii[walk]
        limit = _TIP_ZONE * radii - radii[0] if walk[0] in tips else _JUNCTION_ZONE * radii[0]
        zones.append(np.flatnonzero(along <= limit + 1)[-1])
    core = path[zones[0] : max(len(path) - zones[1], 0)]
    return cut_sections(canvas, skeleton.points[core], skeleton.radii[core]) if len(core) > 1 else None


def _outwards(arm: Sections, span: float) -> Floats:
    return unit(arm.centres[0] - arm.centres[min(round(span), len(arm.centres) - 1)])


def _tip(canvas: Canvas, node: Floats, radius: float, arms: list[Sections]) -> Floats:
    """Where the line leaves the mask, if carried straight on."""
    if not arms:
        return node
    start, heading = arms[0].centres[0], _outwards(arms[0], 2)
    ahead = np.arange(0, norms(node - start) + radius + arms[0].widths[0] + 2, _TIP_STEP)
    # Three rays side by side do not slip out between the steps of a thin diagonal.
    starts = start + np.array([[-0.4], [0], [0.4]]) * heading[::-1] * (1, -1)
    rays = across(starts, heading[None], ahead)
    coverage = np.append(canvas.coverage(rays).max(axis=0), 0)
    last = max(int(np.argmax(coverage < 0.5)) - 1, 0)
    steps = np.interp(0.5, coverage[[last + 1, last]], (last + 1, last))
    return start + heading * _TIP_STEP * max(steps, 0.5)


def _junction(canvas: Canvas, node: Floats, radius: float, arms: list[Sections]) -> Floats:
    """The point nearest to the lines of all arms. Thinning puts a sharp fork where its arms part."""
    stiffness, pull = 0.001 * np.eye(2), np.zeros(2)  # holds the node still between parallel arms
    for arm in arms:
        heading = _outwards(arm, 8 + 2 * radius)
        sideways = np.eye(2) - np.outer(heading, heading)
        stiffness += sideways
        pull += sideways @ (arm.centres[0] - node)
    move = np.linalg.solve(stiffness, pull)
    way = node + np.linspace(0, 1, 9)[:, None] * move
    return way[-1] if norms(move) < _FARTHEST_MOVE * radius and canvas.coverage(way).min() >= 0.5 else node


def _beyond(arm: Sections, node: Floats, junction: Floats, radius: float) -> Sections | None:
    """Without the first sections, if the junction has moved past them: they span two arms at once."""
    passed = (junction - node) @ unit(arm.centres[0] - node) + radius
    kept = distances_along(arm.centres) + norms(arm.centres[0] - node) >= passed
    return arm[kept] if kept.sum() > 1 else None
