"""From a network's mask to the one that a survey measures."""

import cv2
import numpy as np

from cbsnet.data.sample import Mask, Photo
from cbsnet.errors import UserError
from measure import Scale, marker_corners

MOST_LINE_PIXELS = 10_000_000  # of cracks and rebar in a photo, which take about 100 bytes each to measure
_MARKER_MARGIN = 1.25  # times its side: the network also marks the edge between its black and the paper
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def rub_out_markers(mask: Mask, photo: Photo, scale: Scale | None, side_mm: float | None) -> None:
    """The one that gave the scale, however small, and any that a quick search finds."""
    if not mask.any():
        return
    markers = marker_corners(photo)
    if scale and side_mm:
        markers.append(cv2.perspectiveTransform(side_mm * _SQUARE[None], np.linalg.inv(scale.matrix))[0])
    for corners in markers:
        middle = corners.mean(axis=0)
        cv2.fillConvexPoly(mask, (middle + _MARKER_MARGIN * (corners - middle)).round().astype(np.int32), 0)


def refuse_crowded(mask: Mask, classes: tuple[str, ...]) -> None:
    lines = (number for number, name in enumerate(classes) if name in ("crack", "rebar"))
    if np.count_nonzero(mask) > MOST_LINE_PIXELS < sum(np.count_nonzero(mask == line) for line in lines):
        raise UserError(
            f"over {MOST_LINE_PIXELS // 1_000_000} megapixels are marked as crack or rebar, which is more "
            "than can be measured; the model may not suit this photo"
        )
