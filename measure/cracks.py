"""Measuring defects that are lines."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import grey
from measure.centreline import Stretch, trace
from measure.curves import Floats, norms
from measure.paper import skeleton_branches
from measure.patches import defect_facts
from measure.regions import Canvas, Region, find_regions
from measure.results import Branch, Crack
from measure.scale import Scale, as_scale
from measure.shape import DEFAULT_AXIS, classify, direction
from measure.widths import steady, widest_stretch

METHODS = ("normals", "paper")
_MASK_UNCERTAINTY = 1.0  # px: each of the two edges is rounded to a pixel
_SPOT = 3  # mean widths; a 95% width above that may be a pore's, on a short crack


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
    scale, levels = as_scale(mm_per_px), None if photo is None else grey.to_grey(np.asarray(photo))
    return [
        _measure(region, levels, region.scale_within(scale), axis_degrees, method)
        for region in find_regions(mask)
    ]


def _measure(region: Region, levels: NDArray | None, scale: Scale | None, axis: float, method: str) -> Crack:
    canvas = Canvas(region)
    if method == "paper":
        branches, source, note = skeleton_branches(region), "mask", ""
    else:
        branches, source, note = _along_normals(canvas, levels)
    if scale:
        branches = [replace(branch, widths_mm=_widths_on_surface(branch, scale)) for branch in branches]
    facts = defect_facts(region, [canvas.to_photo(edge) for edge in canvas.outline.edges], scale)
    sizes = _sizes(branches, scale, source, note)
    if method == "paper":  # Eq. 15
        sizes["mean_width_px"] = facts["area_px"] / sizes["length_px"]
        sizes["mean_width_mm"] = scale and facts["area_mm2"] / sizes["length_mm"]
    degrees = direction(region.xy)
    kind = classify(degrees, canvas.outline.is_mesh, axis)
    return Crack(
        **facts,
        **sizes,
        width_source=source,
        note=note,
        direction_degrees=degrees,
        type=kind,
        branches=branches,
    )


def _along_normals(canvas: Canvas, levels: NDArray | None) -> tuple[list[Branch], str, str]:
    """The branches, where their widths come from, and why not from the photo."""
    stretches = trace(canvas)
    sections = [stretch.sections for stretch in stretches if stretch.sections]
    widths, source, note = [steady(cut.widths) for cut in sections], "mask", ""
    if levels is not None and max(map(np.max, widths)) > grey.WIDEST_MASK:
        note = grey.TOO_WIDE
    elif levels is not None:
        readings = [
            grey.read_widths(levels, canvas.to_photo(cut.centres), mask_widths)
            for cut, mask_widths in zip(sections, widths, strict=True)
        ]
        if not (note := grey.obstacle(readings)):
            widths, source = [steady(reading.widths) for reading in readings], "photo"
    return _joined(canvas, stretches, widths), source, note


def _joined(canvas: Canvas, stretches: list[Stretch], widths: list[Floats]) -> list[Branch]:
    """Each stretch from end to end. Its ends take the nearest width; one without sections, the mean."""
    mean, measured, branches = np.concatenate(widths).mean(), iter(widths), []
    for stretch in stretches:
        if stretch.sections:
            points, own = np.vstack([stretch.start, stretch.sections.centres, stretch.end]), next(measured)
            branches.append(Branch(canvas.to_photo(points), np.concatenate([own[:1], own, own[-1:]])))
        else:
            branches.append(Branch(canvas.to_photo(np.array([stretch.start, stretch.end])), np.full(2, mean)))
    return branches


def _widths_on_surface(branch: Branch, scale: Scale) -> Floats:
    """A strip's area ÷ its length, as perspective stretches a pixel differently along and across a crack."""
    steps = np.gradient(branch.points, axis=0)
    lengthening = norms(np.gradient(scale.to_surface(branch.points), axis=0)) / norms(steps)
    return branch.widths_px * scale.pixel_areas(branch.points) / lengthening


def _sizes(branches: list[Branch], scale: Scale | None, source: str, note: str) -> dict[str, Any]:
    lines = [branch.points for branch in branches]
    widths_px = np.concatenate([branch.widths_px for branch in branches])
    widths_mm = [branch.widths_mm for branch in branches if branch.widths_mm is not None]
    widths = np.concatenate(widths_mm) if scale else widths_px
    widest = np.flatnonzero(widths >= widths.max() * (1 - 1e-9))
    place = widest[len(widest) // 2]
    uncertainty = _uncertainty(float(widths_px[place]), source, note)
    sizes = _statistics(branches, lines, "px") | {"width_uncertainty_px": uncertainty}
    if scale:
        sizes |= _statistics(branches, [scale.to_surface(line) for line in lines], "mm")
        sizes["width_uncertainty_mm"] = float(uncertainty * widths[place] / max(widths_px[place], 1e-9))
    return sizes | {"max_width_at": tuple(np.concatenate(lines)[place].tolist())}


def _uncertainty(width_px: float, source: str, note: str) -> float:
    if source == "photo":
        return grey.UNCERTAINTY[0] + grey.UNCERTAINTY[1] * width_px
    # A crack that the photo does not show may have any width up to its mask's.
    return max(_MASK_UNCERTAINTY, width_px if note else 0)


def _statistics(branches: list[Branch], lines: list[Floats], unit: str) -> dict[str, Any]:
    """`lines` are the branches' points in that unit."""
    by_branch = [getattr(branch, f"widths_{unit}") for branch in branches]
    widths = np.concatenate(by_branch)
    shares = np.concatenate([np.convolve(norms(line[1:] - line[:-1]), (0.5, 0.5)) for line in lines])
    order = widths.argsort()
    covered = shares[order].cumsum()
    median, p95 = widths[order[covered.searchsorted(np.array([0.5, 0.95]) * covered[-1])]].tolist()
    mean = float(shares @ widths / shares.sum())
    stretch = max(
        widest_stretch(branch.along_px, branch.widths_px, own)
        for branch, own in zip(branches, by_branch, strict=True)
    )
    return {
        f"length_{unit}": float(shares.sum()),
        f"mean_width_{unit}": mean,
        f"max_width_{unit}": float(widths.max()),
        f"p95_width_{unit}": p95,
        f"sustained_width_{unit}": max(stretch, p95 if p95 <= _SPOT * mean else median),
    }
