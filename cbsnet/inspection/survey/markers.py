"""Printed markers and their paper, which a network takes for defects."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask, Photo
from measure import Scale, marker_corners

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_MARGIN = 1.25  # times a marker's side: the network also marks the edge between its black and the paper
_USUAL_SIDE_MM = 100
_PLAN = 640  # mm across the square-on view around a marker, which has a pixel to a millimetre
_LARGEST_SHEET = (240, 320)  # mm: A4 or US Letter, with slack for an error of the tilt
_STROKE = 7  # mm; finer lines, such as text and cracks, are no edge of paper
_PAPER_LEVEL = 0.85  # of the white beside the marker
_LEAST_FILL, _MOST_CUT_OFF = 0.8, 1 / 3  # shares of a sheet's box, and of its edge
_EDGE_PX = 8  # beyond the paper, for its shadow and the width of a mask


def rub_out_markers(mask: Mask, photo: Photo, scale: Scale | None, side_mm: float | None) -> None:
    """The one that gave the scale, however small, and any that a quick search finds."""
    if not mask.any():
        return
    markers = marker_corners(photo)
    if scale and side_mm:
        markers.append(_moved(side_mm * _SQUARE, np.linalg.inv(scale.matrix)))
    for corners in markers:
        cv2.fillConvexPoly(mask, _widened(corners), 0)
        if (sheet := _sheet(photo, corners, side_mm or _USUAL_SIDE_MM)) is not None:
            cv2.fillConvexPoly(mask, sheet, 0)
            cv2.polylines(mask, [sheet], True, 0, 2 * _EDGE_PX)


def _sheet(photo: Photo, corners: NDArray, side_mm: float) -> NDArray[np.int32] | None:
    """The outline of the paper: a bright rectangle no larger than a page. None on a wall that is as white."""
    if _MARGIN * side_mm > min(_LARGEST_SHEET):
        return None
    marker = _PLAN / 2 + side_mm * (_SQUARE - 0.5)
    to_plan = cv2.findHomography(corners, marker)[0]
    plan = cv2.warpPerspective(photo, to_plan, (_PLAN, _PLAN)).min(axis=2)
    around = cv2.polylines(np.zeros_like(plan), [_widened(marker)], True, 1) > 0
    closed = cv2.morphologyEx(plan, cv2.MORPH_CLOSE, np.ones((_STROKE, _STROKE), np.uint8))
    is_paper = (closed > _PAPER_LEVEL * np.median(plan[around])).view(np.uint8)
    cv2.fillConvexPoly(is_paper, _widened(marker), 1)
    labels = cv2.connectedComponents(is_paper)[1]
    paper = (labels == labels[_PLAN // 2, _PLAN // 2]).view(np.uint8)
    edge = cv2.findContours(paper, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    left, top, width, height = cv2.boundingRect(edge)
    in_photo = cv2.erode((plan > 0).view(np.uint8), np.ones((5, 5), np.uint8))
    box = np.s_[top : top + height, left : left + width]
    if (
        (np.sort((width, height)) > _LARGEST_SHEET).any()
        or paper[box].sum() < _LEAST_FILL * in_photo[box].sum()
        or 1 - in_photo[edge[:, 1], edge[:, 0]].mean() > _MOST_CUT_OFF
    ):
        return None
    grown = cv2.convexHull((edge[:, None] + 4 * (_SQUARE - 0.5)).reshape(-1, 2).astype(np.int32))[:, 0]
    return _moved(grown, np.linalg.inv(to_plan)).round().astype(np.int32)


def _widened(corners: NDArray) -> NDArray[np.int32]:
    middle = corners.mean(axis=0)
    return (middle + _MARGIN * (corners - middle)).round().astype(np.int32)


def _moved(points: NDArray, homography: NDArray) -> NDArray:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]
