"""The centrelines of cracks: sections along each branch, carried on to its true tips and junctions."""

from dataclasses import dataclass

import cv2
import numpy as np

from measure.curves import Floats
from measure.groups import Bools, Groups, Ints
from measure.lines import Points, Strips, as_points, dot
from measure.nodes import place_nodes
from measure.sections import cut_sections
from measure.shape import Outline
from measure.sheet import Sheet
from measure.skeleton import Skeleton

_TIP_ZONE, _JUNCTION_ZONE = 1.75, 1.5  # radii within which the skeleton is bent; a square end's hook is √2


@dataclass(frozen=True)
class Stretches:
    """Branches on their sheet. One that is crowded between junctions has no sections."""

    panels: Ints
    ends: Points  # two for each
    sections: Strips

    def then(self, others: "Stretches") -> "Stretches":
        panels, ends = np.append(self.panels, others.panels), np.vstack([self.ends, others.ends])
        return Stretches(panels, ends, self.sections.then(others.sections, first=len(self.panels)))

    def __getitem__(self, numbers: Ints) -> "Stretches":
        """These, in this order. They include all that have sections."""
        return Stretches(self.panels[numbers], self.ends[numbers], self.sections.renumbered(numbers))


def trace(sheet: Sheet) -> Stretches:
    """The branches of one region after another. At least one in each has sections."""
    is_line = np.array([not _is_blob(outline) for outline in sheet.outlines])
    lines = _follow(sheet, Skeleton.of(sheet, is_line))
    is_traced = np.bincount(lines.panels[lines.sections.groups.labels], minlength=len(is_line)) > 0
    if is_traced.all():
        return lines[lines.panels.argsort(kind="stable")]
    both = lines[np.flatnonzero(is_traced[lines.panels])].then(_long_axes(sheet, np.flatnonzero(~is_traced)))
    return both[both.panels.argsort(kind="stable")]


def _is_blob(outline: Outline) -> bool:
    """Whether the region is short and convex, so that its skeleton says nothing of its length."""
    edge = outline.outer[0]
    if outline.cells or cv2.contourArea(edge) < 0.9 * cv2.contourArea(cv2.convexHull(edge)):
        return False
    short, long = sorted(cv2.minAreaRect(edge)[1])
    return long + 1 < 4 * (short + 1)


def _long_axes(sheet: Sheet, panels: Ints) -> Stretches:
    """The middle line of the smallest rectangle around each region, as wide as its area requires."""
    boxes = [cv2.boxPoints(cv2.minAreaRect(sheet.outlines[panel].outer[0])) for panel in panels.tolist()]
    corners = as_points(np.array(boxes))
    first, second = np.diff(corners[:, :3]).T
    sides = np.where(abs(first) >= abs(second), first, second)
    lengths, headings = abs(sides) + 1, np.where(sides == 0, 1, np.sign(sides))
    ends = corners.mean(axis=1, keepdims=True) + (lengths * headings)[:, None] * (-0.5, 0.5)
    inner = Groups.sized(np.maximum(5, lengths.astype(np.intp)) - 2)
    steps = lengths * headings / (inner.counts + 1)
    centres = inner.spread(ends[:, 0]) + (inner.places + 1) * inner.spread(steps)
    widths = inner.spread(sheet.regions.areas[panels] / lengths)
    return Stretches(panels, ends, Strips(inner.owners, centres, widths))


def _follow(sheet: Sheet, skeleton: Skeleton) -> Stretches:
    paths, nodes = skeleton.paths, skeleton.paths.ends
    panels = skeleton.panels[nodes[:, 0]]
    cores = cut_sections(sheet, _cores(skeleton), panels)
    ends = place_nodes(sheet, skeleton, cores)[nodes]
    for own, moved in zip(nodes.T, ends.T, strict=True):
        radii = np.where(skeleton.degrees[own] == 1, -np.inf, skeleton.radii[own])
        cores = _beyond(cores, skeleton.points[own], moved, radii)[::-1]
    # What is shorter than it is thick, and has no sections, joined the two halves of a crossing.
    is_branch = abs(ends[:, 1] - ends[:, 0]) > paths.groups.min(skeleton.radii[paths.pixels])
    is_branch[cores.groups.labels] = True
    return Stretches(panels, ends, cores)[np.flatnonzero(is_branch)]


def _cores(skeleton: Skeleton) -> Strips:
    """The paths, leaving out where they hook into a corner or bend towards a junction."""
    paths = skeleton.paths[np.delete(np.arange(len(skeleton.paths.owners)), skeleton.paths.end_rows.ravel())]
    strips = Strips(paths.owners, skeleton.points[paths.pixels], 2 * skeleton.radii[paths.pixels])
    is_tip = skeleton.degrees[paths.pixels] == 1
    return strips[_past_bend(strips, is_tip) & _past_bend(strips[::-1], is_tip[::-1])[::-1]].at_least(2)


def _past_bend(strips: Strips, is_tip: Bools) -> Bools:
    groups, radii = strips.groups, strips.widths / 2
    at_start, from_tip = groups.spread(radii[groups.firsts]), groups.spread(is_tip[groups.firsts])
    limits = np.where(from_tip, _TIP_ZONE * radii - at_start, _JUNCTION_ZONE * at_start)
    return np.arange(len(radii)) >= groups.span(strips.along <= limits + 1)[1]


def _beyond(arms: Strips, nodes: Points, junctions: Points, radii: Floats) -> Strips:
    """Without the first sections, if the junction has moved past them: they span two arms at once."""
    groups = arms.groups
    nodes, junctions, radii = nodes[groups.labels], junctions[groups.labels], radii[groups.labels]
    outwards = arms.points[groups.firsts] - nodes
    passed = dot(junctions - nodes, np.sign(outwards)) + radii - abs(outwards)
    return arms[arms.along >= groups.spread(passed)].at_least(2) if (passed > 0).any() else arms
