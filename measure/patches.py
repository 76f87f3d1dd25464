"""Measuring defects that are areas."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from measure.regions import Canvas, Region, find_regions
from measure.results import Patch
from measure.scale import Scale, as_scale


def measure_patches(mask: NDArray, mm_per_px: float | Scale | None = None) -> list[Patch]:
    """The area, diameter and outline of each connected region of a mask's marked pixels."""
    scale = as_scale(mm_per_px)
    return [_measure(region, region.scale_within(scale)) for region in find_regions(mask)]


def _measure(region: Region, scale: Scale | None) -> Patch:
    facts = defect_facts(region, Canvas(region), scale)
    hull = cv2.convexHull(facts["outline"][0])[:, 0].astype(float)
    # The hull joins pixel centres, which lie half a pixel inside the edge.
    diameter_px, diameter_mm = float(pdist(hull).max(initial=0)) + 1, None
    if scale:
        diameter_mm = float(
            pdist(scale.to_surface(hull)).max(initial=0) + scale.pixel_areas(hull).mean() ** 0.5
        )
    return Patch(**facts, diameter_px=diameter_px, diameter_mm=diameter_mm)


def defect_facts(region: Region, canvas: Canvas, scale: Scale | None) -> dict[str, Any]:
    """The fields that every `Defect` has."""
    edges = canvas.outline.outer + canvas.outline.cells
    return {
        "area_px": len(region.xy),
        "area_mm2": float(scale.pixel_areas(region.xy).sum()) if scale else None,
        "box": region.box,
        "outline": [canvas.to_photo(edge).astype(np.int32) for edge in edges],
        "leaves_photo": region.leaves_photo,
    }
