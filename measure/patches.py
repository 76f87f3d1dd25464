"""Measuring defects that are areas."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from measure.regions import Region, find_regions, marked_pixels
from measure.results import Patch
from measure.scale import Scale, as_scale


def measure_patches(
    mask: NDArray, mm_per_px: float | Scale | None = None, *, inlay: NDArray[np.bool_] | None = None
) -> list[Patch]:
    """The area, diameter and outline of each connected region of a mask's marked pixels.

    `inlay` marks what lies in patches, as rebar does in spalling. It is part of them in all but their area.
    """
    scale, regions = as_scale(mm_per_px), list(find_regions(mask))
    if inlay is None or not regions:
        return [_measure(region, region.scale_within(scale)) for region in regions]
    runs, patches = np.concatenate([region.runs for region in regions]), []
    for whole in find_regions(marked_pixels(mask) | inlay):
        if (own := whole.overlap(runs)).area:
            within = whole.scale_within(scale)
            patches.append(replace(_measure(whole, within), **_areas(own, within)))
    return patches


def _measure(region: Region, scale: Scale | None) -> Patch:
    facts = defect_facts(region, region.outline().edges, scale)
    hull = cv2.convexHull(facts["outline"][0])[:, 0].astype(float)
    # The hull joins pixel centres, which lie half a pixel inside the edge.
    diameter_px, diameter_mm = float(pdist(hull).max(initial=0)) + 1, None
    if scale:
        diameter_mm = float(
            pdist(scale.to_surface(hull)).max(initial=0) + scale.pixel_areas(hull).mean() ** 0.5
        )
    return Patch(**facts, diameter_px=diameter_px, diameter_mm=diameter_mm)


def defect_facts(region: Region, edges: list[NDArray], scale: Scale | None) -> dict[str, Any]:
    """The fields that every `Defect` has."""
    return {
        **_areas(region, scale),
        "box": region.box,
        "outline": [edge.astype(np.int32) for edge in edges],
        "leaves_photo": region.leaves_photo,
    }


def _areas(region: Region, scale: Scale | None) -> dict[str, Any]:
    return {"area_px": region.area, "area_mm2": scale.area_of_runs(region.ends) if scale else None}
