"""Defects as Labelme shapes, with few enough corners for a person to move."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask
from cbsnet.inspection.defects import Finding
from measure import Patch, measure_patches
from measure.shape import mean_width

_HOLE = "_background_"  # it rubs out what was drawn before it
_SLACK = 0.25  # of a defect's width, by which its polygon may stray from its edge
_SLACK_PX = (1.0, 3.0)  # at least and at most


def labelme_shapes(findings: Sequence[Finding], mask: Mask) -> Iterator[dict]:
    """The largest come first, so that a hole is drawn before whatever lies in it."""
    pieces = [(finding, *piece) for finding in findings for piece in _pieces(finding, mask)]
    for finding, edges, area in sorted(pieces, key=lambda piece: -cv2.contourArea(piece[1][0])):
        slack = float(np.clip(_SLACK * mean_width(edges, area), *_SLACK_PX))
        polygons = [_corners(edges[0], slack)]
        for edge in edges[1:]:
            polygons += [_corners(hole, slack) for hole in _inside(edge, polygons, slack)]
        for number, corners in enumerate(polygons):
            yield _shape(_HOLE if number else finding.class_name, finding.id, corners)


def _pieces(finding: Finding, mask: Mask) -> list[tuple[list[NDArray], int]]:
    """Edges and areas. A spall is drawn between its bars, or the holes in their grid would rub it out."""
    shape = finding.shape
    if not isinstance(shape, Patch):
        return [(shape.outline, shape.area_px)]
    left, top, width, height = shape.box
    within = cv2.fillPoly(np.zeros((height, width), np.uint8), shape.outline, 1, offset=(-left, -top))
    own = (mask[top : top + height, left : left + width] == finding.class_id) & (within > 0)
    origin = np.array((left, top), np.int32)
    return [([edge + origin for edge in piece.outline], piece.area_px) for piece in measure_patches(own)]


def _shape(label: str, group: int, corners: NDArray) -> dict:
    points = corners.astype(float).tolist()
    return {"label": label, "points": points, "group_id": group, "shape_type": "polygon", "flags": {}}


def _corners(edge: NDArray, slack: float) -> NDArray:
    """A polygon covers the pixels of its outline, so it keeps a crack of one pixel in one piece."""
    corners = cv2.approxPolyDP(edge, slack, closed=True)[:, 0]
    return (
        corners if len(corners) >= 3 else np.array([corners[0], (corners[0] + corners[-1]) // 2, corners[-1]])
    )


def _inside(edge: NDArray, others: Sequence[NDArray], slack: float) -> list[NDArray]:
    """The edge of the pixels in a hole, kept so far from the other polygons that it cuts no thin crack."""
    left, top, width, height = cv2.boundingRect(edge)
    pixels, origin = np.zeros((height, width), np.uint8), np.array((left, top), np.int32)
    around = edge - origin
    cv2.fillPoly(pixels, [around], 1)
    pixels[around[:, 1], around[:, 0]] = 0
    cv2.polylines(pixels, [other - origin for other in others], True, 0, 2 * math.ceil(slack) + 1)
    found, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(left, top))
    return [contour[:, 0] for contour in found]
