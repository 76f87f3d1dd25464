"""Measuring defects that are areas."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from measure.defects import area_fields, defect_fields, in_batches, records
from measure.groups import Bools, Ints
from measure.regions import Regions, find_runs, marked_pixels
from measure.results import Patch
from measure.scale import Scale, as_scale
from measure.shape import Contour


def measure_patches(
    mask: NDArray, mm_per_px: float | Scale | None = None, *, inlay: Bools | None = None
) -> list[Patch]:
    """The area, diameter and outline of each connected region of a mask's marked pixels.

    `inlay` marks what lies in patches, as rebar does in spalling. It is part of them in all but their area.
    """
    marked = marked_pixels(mask)
    if inlay is None:
        return in_batches(_measure, Regions.of(marked), as_scale(mm_per_px))
    own, whole = find_runs(marked), Regions.of(marked | inlay)
    holders = np.unique(whole.holding(own))
    return in_batches(partial(_measure, own=own), whole[holders], as_scale(mm_per_px))


def _measure(regions: Regions, scale: Scale | None, own: Ints | None = None) -> list[Patch]:
    """If only some runs count towards the areas, they are `own`."""
    outlines = [region.outline().edges for region in regions]
    fields = defect_fields(regions, outlines, scale)
    if own is not None:
        holders = regions.holding(own)
        fields |= area_fields(
            Regions.grouped(own[holders >= 0], holders[holders >= 0], regions.photo_size), scale
        )
    in_px, in_mm = zip(*(_diameters(edges[0], scale) for edges in outlines), strict=True)
    return records(Patch, **fields, diameter_px=in_px, diameter_mm=in_mm)


def _diameters(edge: Contour, scale: Scale | None) -> tuple[float, float | None]:
    hull = cv2.convexHull(edge)[:, 0].astype(float)
    # The hull joins pixel centres, which lie half a pixel inside the edge.
    in_px = float(pdist(hull).max(initial=0)) + 1
    if not scale:
        return in_px, None
    return in_px, float(pdist(scale.to_surface(hull)).max(initial=0) + scale.pixel_areas(hull).mean() ** 0.5)
