"""Cross-sections of a mask, a pixel apart, along the stretch of a branch that is clear of its ends."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats, across, distances_along, normals, resample, smooth_line
from measure.regions import Canvas

_FEWEST = 3  # sections that give a branch a direction
_GAP = 0.25  # the coverage at which a section has left the mask
_ROUNDING = 0.6  # px by which the widths of smooth edges typically differ
_SKELETON_WEIGHT = 0.02  # of the first guess, where no section can be trusted


@dataclass(frozen=True)
class Sections:
    centres: Floats
    widths: Floats

    def __getitem__(self, rows: slice | NDArray) -> "Sections":
        return Sections(self.centres[rows], self.widths[rows])


def cut_sections(canvas: Canvas, guess: Floats, radii: Floats) -> Sections | None:
    """Move a rough line to the middle of the mask and read the widths there. None if it is too short."""
    radius, reach = _median(radii), 1.25 * radii.max() + 3
    span = round(radius) + 2
    centres = smooth_line(resample(guess), 2 + 0.5 * radius)
    for _ in range(2):  # the first round straightens the normals of the second
        if len(centres) < _FEWEST:
            return None
        middles, widths, clean = _chords(canvas, centres, reach)
        if len(rows := clean.nonzero()[0]) < _FEWEST:
            return None
        kept = slice(rows[0], rows[-1] + 1)
        targets, weights = np.where(clean[:, None], middles, centres), np.where(clean, 1, _SKELETON_WEIGHT)
        # Ragged edges change the width as they shift the middle. A corner leaves it as it is.
        roughness = _median(abs(widths[rows] - widths.take(rows + span, mode="clip")))
        centres = smooth_line(targets[kept], 2.5 + 0.25 * radius, weights[kept], roughness / _ROUNDING)
    square = clean[kept] & ~_near_corner(centres, span)
    rows = (square if square.sum() >= _FEWEST else clean[kept]).nonzero()[0]
    return Sections(centres, np.interp(np.arange(len(centres)), rows, widths[kept][rows]))


def _median(values: Floats) -> float:
    """The upper of two middle values. For short rows, `np.median` takes ten times as long."""
    return float(np.sort(values)[len(values) // 2])


def _near_corner(points: Floats, span: int) -> NDArray[np.bool_]:
    """Where the line turns by over 60° within `span` points either way. A chord there is too long."""
    normal, rows = normals(points), np.arange(len(points))
    before, after = (normal.take(rows + step, axis=0, mode="clip") for step in (-span, span))
    return np.vecdot(before, after) < 0.5


def _chords(canvas: Canvas, points: Floats, reach: float) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """The middle and length of the mask along each normal, and whether that is a true cross-section."""
    normal, side = normals(points), int(reach)
    offsets = np.arange(-side, side + 1)
    coverage = canvas.coverage(across(points, normal, offsets))
    for outwards in (coverage[:, side:], coverage[:, side::-1]):
        outwards[:, 1:] *= np.logical_and.accumulate(outwards[:, :-1] >= _GAP, axis=1)
    # Summing coverage keeps the mask's area, which finding each edge would not do on a thin diagonal.
    widths = coverage.sum(axis=1)
    middles = points + normal * (coverage @ offsets / np.maximum(widths, _GAP))[:, None]
    # A chord much longer than the disc that fits there has run along a spur or another branch.
    clean = (widths > _GAP) & (widths / 2 < 1.25 * canvas.clearance(middles) + 1.5)
    if not canvas.leaves_photo:
        return middles, widths, clean
    whole = clean & ~_cut_by_border(canvas, middles, normal * widths[:, None] / 2, 10 * reach)
    return middles, widths, whole if whole.sum() >= _FEWEST else clean


def _cut_by_border(canvas: Canvas, middles: Floats, halves: Floats, limit: float) -> NDArray[np.bool_]:
    """Chords within `limit` of an end that the photo's border shortens. Others run along the border."""
    along = distances_along(middles)
    near_end = np.minimum(along, along[-1] - along) < limit
    return near_end & (canvas.at_border(middles + halves) | canvas.at_border(middles - halves))
