"""Cross-sections of a mask, a pixel apart, along the stretch of each branch that is clear of its ends."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from measure.curves import CACHED_READINGS, Floats
from measure.groups import Bools, Groups, Ints, batches
from measure.lines import Lines, Points, Strips, across, dot
from measure.sheet import Sheet
from measure.smoothing import smooth_lines

_FEWEST = 3  # sections that give a branch a direction
_GAP = 0.25  # the coverage at which a section has left the mask
_MOST_READINGS = 250_000  # at a time, as each takes about 70 bytes
_ROUNDING = 0.6  # px by which the widths of smooth edges typically differ
_SKELETON_WEIGHT = 0.02  # of the first guess, where no section can be trusted


def cut_sections(sheet: Sheet, guesses: Strips, panels: Ints) -> Strips:
    """Move rough lines to the middle of the mask and read the widths there. Those too short are left out.

    `panels` is looked up by the lines' numbers.
    """
    groups, radii = guesses.groups, guesses.widths / 2
    radius, reach = groups.by_owner(groups.middles(radii)[1]), groups.by_owner(1.25 * groups.max(radii) + 3)
    spans, centres = np.rint(radius).astype(np.intp) + 2, guesses.resampled().at_least(_FEWEST)
    centres = smooth_lines(centres, 2 + 0.5 * radius[centres.owners], np.ones(len(centres.owners)))
    for _ in range(2):  # the first round straightens the normals of the second
        groups, owners = centres.groups, centres.owners
        middles, widths, clean = _chords(sheet, centres, panels[owners], reach[owners])
        # Ragged edges change the width as they shift the middle. A corner leaves it as it is.
        changes, trusted = abs(widths - widths[groups.shifted(spans[owners])]), Groups(owners[clean])
        roughness = trusted.by_owner(trusted.middles(changes[clean])[1]) / _ROUNDING
        rows, (first, last) = np.arange(len(owners)), groups.span(clean)
        kept = _are_enough(groups, clean) & (first <= rows) & (rows <= last)
        targets = Lines(owners, np.where(clean, middles, centres.points))[kept]
        owners, widths, clean = targets.owners, widths[kept], clean[kept]
        weights = np.where(clean, 1, _SKELETON_WEIGHT)
        centres = smooth_lines(targets, 2.5 + 0.25 * radius[owners], weights, roughness[owners])
    square = _narrowed(centres.groups, clean, ~_near_corner(centres, spans[owners]))
    return Strips(owners, centres.points, _bridged(centres.groups, widths, square))


def _are_enough(groups: Groups, chosen: Bools) -> Bools:
    return groups.spread(groups.sum(chosen) >= _FEWEST)


def _narrowed(groups: Groups, chosen: Bools, better: Bools) -> Bools:
    """The better of the chosen sections, on each line that has enough of them."""
    return chosen & (better | ~_are_enough(groups, chosen & better))


def _bridged(groups: Groups, widths: Floats, known: Bools) -> Floats:
    rows = np.arange(len(widths))
    return np.interp(rows.clip(*groups.span(known)), rows[known], widths[known]) if len(rows) else widths


def _near_corner(lines: Lines, spans: Ints) -> Bools:
    """Where a line turns by over 60° within `spans` points either way. A chord there is too long."""
    normals = lines.normals
    return dot(normals[lines.groups.shifted(-spans)], normals[lines.groups.shifted(spans)]) < 0.5


def _chords(sheet: Sheet, lines: Lines, panels: Ints, reach: Floats) -> tuple[Points, Floats, Bools]:
    """The middle and length of the mask along each normal, and whether that is a true cross-section."""
    groups, normals, (widths, moments) = lines.groups, lines.normals, np.empty((2, len(panels)))
    for rows, side in _chord_batches(groups, reach[groups.firsts].astype(np.intp)):
        offsets = np.arange(-side, side + 1.0)[:, None]
        coverage = sheet.coverage(*across(lines.points[rows], normals[rows], offsets), panels[rows])
        for nearer, farther in (*pairwise(coverage[side:]), *pairwise(coverage[side::-1])):
            farther *= nearer >= _GAP
        # Summing coverage keeps the mask's area, which finding each edge would not do on a thin diagonal.
        widths[rows], moments[rows] = coverage.sum(axis=0), (coverage * offsets).sum(axis=0)
    middles = lines.points + normals * (moments / np.maximum(widths, _GAP))
    # A chord much longer than the disc that fits there has run along a spur or another branch.
    clean, least_radii = widths > _GAP, (widths / 2 - 1.5) / 1.25
    doubted = np.flatnonzero(least_radii >= 0.5)
    needed = least_radii[doubted]
    clean[doubted] = needed < sheet.clearance(middles[doubted], panels[doubted], most=needed + 0.01)
    if (rows := np.flatnonzero(sheet.regions.leave_photo[panels])).size:
        chords, halves = Lines(lines.owners, middles)[rows], normals[rows] * widths[rows] / 2
        whole = ~_cut_by_border(sheet, chords, panels[rows], halves, 10 * reach[rows])
        clean[rows] = _narrowed(chords.groups, clean[rows], whole)
    return middles, widths, clean


def _chord_batches(lines: Groups, sides: Ints) -> Iterator[tuple[Ints, int]]:
    """Rows whose chords reach equally far to each side. A long line through a wide blob comes in parts."""
    for numbers in batches(sides, lines.counts * 2 * sides, CACHED_READINGS):
        rows, side = lines.rows_of(numbers), sides.item(numbers[0])
        for part in np.array_split(rows, len(rows) * 2 * side // _MOST_READINGS + 1):
            yield part, side


def _cut_by_border(sheet: Sheet, middles: Lines, panels: Ints, halves: Points, limits: Floats) -> Bools:
    """Chords within `limits` of an end that the photo's border shortens. Others run along the border."""
    near_end = np.minimum(middles.along, middles.groups.spread(middles.lengths) - middles.along) < limits
    left, right = (sheet.at_border(middles.points + way * halves, panels) for way in (1, -1))
    return near_end & (left | right)
