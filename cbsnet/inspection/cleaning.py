"""From a network's class mask to the mask of the defects that are reported."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from cbsnet.data.sample import Mask
from measure.gaps import Gap, find_gaps
from measure.regions import Region, find_regions

LONGEST_GAP = 48  # px across which a crack is joined
GAP_DEGREES = 35  # by which a gap may stray from the direction of the crack on either side of it
SHORTEST_CRACK = 80  # px across its box, once it is joined
LEAST_AREAS = {"crack": 60, "rebar": 150}  # px
LEAST_OTHER_AREA = 400  # px, of spalling and any other class


def clean_mask(mask: Mask, classes: Sequence[str]) -> Mask:
    """A copy with cracks joined across small gaps, and without specks. `classes` begins with background."""
    cleaned = mask.copy()
    for class_id, name in enumerate(classes[1 : int(mask.max()) + 1], start=1):
        regions = list(find_regions(mask == class_id))
        if name == "crack" and (gaps := find_gaps(regions, LONGEST_GAP, GAP_DEGREES)):
            for gap in gaps:
                _bridge(cleaned, gap, class_id)
            regions = list(find_regions(cleaned == class_id))
        for region in regions:
            if _is_speck(region, name):
                region.paint(cleaned, 0)
    return cleaned


def _bridge(mask: Mask, gap: Gap, class_id: int) -> None:
    """Other classes keep their pixels."""
    ends, reach = np.array([gap.start, gap.end]), math.ceil(gap.width)
    (left, top), (right, bottom) = (ends.min(axis=0) - reach).clip(0), ends.max(axis=0) + reach + 1
    window = mask[top:bottom, left:right]
    start, end = (ends - (left, top)).tolist()
    # OpenCV draws a line of thickness 2 three pixels wide.
    line = cv2.line(np.zeros(window.shape, np.uint8), start, end, 1, max(1, round(gap.width) - 1))
    window[(line > 0) & (window == 0)] = class_id


def _is_speck(region: Region, name: str) -> bool:
    is_short = name == "crack" and math.hypot(*region.box[2:]) < SHORTEST_CRACK
    return is_short or region.area < LEAST_AREAS.get(name, LEAST_OTHER_AREA)
