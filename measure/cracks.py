"""Measuring defects that are lines."""

from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from measure import grey
from measure.centreline import Stretches, trace
from measure.curves import Floats
from measure.defects import defect_fields, in_batches, records
from measure.groups import Bools, Groups, Ints
from measure.kinds import DEFAULT_AXIS, classify, directions
from measure.lines import Strips, as_xy
from measure.paper import skeleton_branches
from measure.regions import Regions
from measure.results import Branch, Crack
from measure.scale import Scale, as_scale
from measure.sheet import Sheet
from measure.sizes import on_surface, statistics, widest_points
from measure.widths import steady

METHODS = ("normals", "paper")
_BATCH = 100_000  # marked pixels: enough to outweigh the cost of NumPy's calls, in little memory
_MASK_UNCERTAINTY = 1.0  # px: each of the two edges is rounded to a pixel


def measure_cracks(
    mask: NDArray,
    photo: NDArray | None = None,
    mm_per_px: float | Scale | None = None,
    *,
    axis_degrees: float = DEFAULT_AXIS,
    method: str = "normals",
) -> list[Crack]:
    """Measure each connected crack among a mask's non-zero pixels; in floats, those above a half.

    With `photo` (RGB or grey), the mask only says where the cracks are, and widths come from grey levels.
    `method="paper"` is the AM-SOLOv2 paper's, for comparison. It reads the mask alone.
    """
    if method not in METHODS:
        raise ValueError(f"The method is one of {', '.join(METHODS)}, not {method!r}.")
    if photo is not None and np.shape(photo)[:2] != np.shape(mask)[:2]:
        raise ValueError(f"The photo's shape is {np.shape(photo)}, but the mask's is {np.shape(mask)}.")
    levels = None if photo is None or method == "paper" else grey.to_grey(np.asarray(photo))
    measure = partial(_measure, levels=levels, axis=axis_degrees, method=method)
    return in_batches(measure, Regions.of(mask), as_scale(mm_per_px), _BATCH)


def _measure(
    regions: Regions, scale: Scale | None, levels: NDArray | None, axis: float, method: str
) -> list[Crack]:
    sheet, notes = Sheet(regions), np.full(len(regions), "")
    if method == "paper":
        in_px, owners = skeleton_branches(regions)
    else:
        in_px, owners, notes = _along_normals(sheet, levels)
    in_mm, points = on_surface(in_px, scale) if scale else None, Groups(owners[in_px.owners])
    fields, degrees = defect_fields(regions, sheet.edges_in_photo(), scale), directions(regions).tolist()
    widest, from_photo = widest_points((in_mm or in_px).widths, points), (notes == "") & (levels is not None)
    fields |= statistics(in_px, in_px, points, "px")
    fields["width_uncertainty_px"] = uncertainty = _uncertainty(in_px.widths[widest], from_photo, notes != "")
    if in_mm:
        fields |= statistics(in_px, in_mm, points, "mm")
        fields["width_uncertainty_mm"] = uncertainty * in_mm.widths[widest] / in_px.widths[widest].clip(1e-9)
    if method == "paper":  # Eq. 15
        fields["mean_width_px"] = regions.areas / fields["length_px"]
        if scale:
            fields["mean_width_mm"] = fields["area_mm2"] / fields["length_mm"]
    return records(
        Crack,
        **fields,
        max_width_at=map(tuple, as_xy(in_px.points[widest]).tolist()),
        width_source=np.where(from_photo, "photo", "mask"),
        note=notes,
        direction_degrees=degrees,
        type=map(classify, degrees, (outline.is_mesh for outline in sheet.outlines), repeat(axis)),
        branches=Groups(owners).split(_as_branches(in_px, in_mm)),
    )


def _along_normals(sheet: Sheet, levels: NDArray | None) -> tuple[Strips, Ints, NDArray[np.str_]]:
    """The branches in the photo, the crack of each, and why a crack's widths are not from the photo."""
    stretches = trace(sheet)
    sections = stretches.sections
    cracks, notes = Groups(stretches.panels[sections.owners]), np.full(len(sheet.regions), "")
    centres, widths = sheet.to_photo(sections.points, cracks.owners), steady(sections.widths, sections.groups)
    if levels is not None:
        read, notes = grey.read_widths(levels, Strips(sections.owners, centres, widths), cracks)
        widths = np.where(cracks.spread(notes == ""), steady(read, sections.groups), widths)
    branches = _joined(sheet, stretches, Strips(sections.owners, centres, widths), cracks)
    return branches, stretches.panels, notes


def _joined(sheet: Sheet, stretches: Stretches, sections: Strips, cracks: Groups) -> Strips:
    """Each stretch from end to end. Its ends take the nearest width; one without sections, the mean."""
    inner, panels = sections.groups, stretches.panels
    whole = Groups.sized(np.bincount(inner.owners, minlength=len(panels)) + 2)
    starts, ends = sheet.to_photo(stretches.ends.T, panels)
    first, last = np.tile(cracks.mean(sections.widths)[panels], (2, 1))
    first[inner.labels], last[inner.labels] = sections.widths[inner.firsts], sections.widths[inner.lasts]
    points, widths = whole.enclose(starts, sections.points, ends), whole.enclose(first, sections.widths, last)
    return Strips(whole.owners, points, widths)


def _as_branches(in_px: Strips, in_mm: Strips | None) -> list[Branch]:
    columns = [as_xy(in_px.points), in_px.widths, *([in_mm.widths] if in_mm else [])]
    return list(map(Branch, *map(in_px.groups.split, columns)))


def _uncertainty(widths_px: Floats, from_photo: Bools, is_unseen: Bools) -> Floats:
    # A crack that the photo does not show may have any width up to its mask's.
    of_mask = np.maximum(_MASK_UNCERTAINTY, widths_px * is_unseen)
    return np.where(from_photo, grey.UNCERTAINTY[0] + grey.UNCERTAINTY[1] * widths_px, of_mask)
