"""Width from the grey levels across a crack.

Blur spreads a crack's darkness but keeps its sum. So width = missing brightness ÷ the darkness of a crack.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from measure.curves import CACHED_READINGS, Floats, sample
from measure.groups import Groups, batches
from measure.lines import Lines, Strips, across, as_xy

DARKNESS = 0.85  # the share of the concrete's brightness that is missing inside a crack
UNCERTAINTY = (0.4, 0.2)  # px, and share of the width: holds 95% of widths gauged on site
WIDEST_MASK = 200  # px; a wider one does not say where a crack is
TOO_FAINT = "too faint to measure in the photo"
LIGHTER = "lighter than its surroundings"
TOO_WIDE = "its mask is too wide to find it in the photo"

_STEP = 0.5  # px between the samples of a profile
_AVERAGED = 5  # neighbouring profiles
_FLANK = 5  # px of concrete on each side that give its brightness
_SKIRT = (1.5, 5)  # px of blur beyond the half-depth points, at least and at most
_LEAST_CONTRAST = 0.03
_GAPING = 16  # px; the profiles across a line's mask may not reach the sides of a wider crack
_GAP_LEVEL = 0.65  # of the concrete's brightness, at most, in such a crack


def to_grey(photo: NDArray) -> NDArray:
    photo = photo if photo.dtype == np.uint8 else photo.astype(np.float32)
    photo = np.atleast_3d(photo)
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.shape[2] >= 3 else photo[..., 0].copy()


def read_widths(grey: NDArray, sections: Strips, cracks: Groups) -> tuple[Floats, NDArray[np.str_]]:
    """The width of the darkest line inside each section of a mask, and why a crack's are of no use."""
    groups, too_wide = sections.groups, cracks.max(sections.widths) > WIDEST_MASK
    sides = ((1.5 * (groups.max(sections.widths) / 2 + 1) + _SKIRT[1] + _FLANK) / _STEP).astype(np.intp)
    wanted = np.flatnonzero(~too_wide[cracks.owners[groups.firsts]])
    widths, contrasts = np.zeros(len(sections.widths)), np.zeros((len(sections.widths), 3))
    for numbers in batches(sides[wanted], (2 * sides * groups.counts)[wanted], CACHED_READINGS):
        rows, side = groups.rows_of(wanted[numbers]), sides[wanted[numbers[0]]]
        widths[rows], contrasts[rows] = _read(grey, sections[rows], _STEP * np.arange(-side, side + 1))
    return widths, np.where(too_wide, TOO_WIDE, _obstacles(*cracks.mean(contrasts).T))


def _read(grey: NDArray, sections: Strips, offsets: Floats) -> tuple[Floats, Floats]:
    """Each section's width, and its branch's dip, ridge and grain as shares of the concrete's brightness."""
    groups, search = sections.groups, sections.widths[:, None] / 2 + 1
    profiles = sample(grey, *across(sections.points[:, None], sections.normals[:, None], offsets))
    padded, own = groups.mirrored(_AVERAGED // 2, repeat_ends=True)
    sums = cv2.filter2D(profiles[padded], -1, np.ones((_AVERAGED, 1)))[own]
    profiles = np.maximum(sums / _AVERAGED, 1e-6)
    span = np.full((len(profiles), 1), int(_FLANK / _STEP))
    surroundings = np.minimum(*_flanks(profiles, span, len(offsets) - 1 - span))
    # A dark grain at the mask's edge must not win over a faint crack in its middle.
    likely = (_hollow(profiles) + 1e-9) * (1 - (offsets / search) ** 2 / 2)
    lowest = np.where(abs(offsets) <= search, likely, -1).argmax(axis=1, keepdims=True)
    # Along the crack, the concrete's grain averages out and the crack does not.
    relative, columns = profiles / surroundings, abs(offsets) <= groups.median(search[:, 0])[:, None]
    mean = groups.mean(relative)
    deviation = np.sqrt(groups.mean((relative - groups.spread(mean)) ** 2))
    grain = np.median(deviation, axis=1) / np.sqrt(groups.counts / _AVERAGED)
    dip, ridge = ((_hollow(way * mean) * columns).max(axis=1) for way in (1, -1))
    widths = _dip_widths(profiles, lowest, surroundings, groups)
    return widths, groups.spread(np.column_stack([dip, ridge, grain]))


def gaping_spans(grey: NDArray, line: Floats) -> Floats:
    """Pairs of points on the two sides of a crack, wherever it gapes around a line that was drawn in it."""
    centres, reach = Lines.single(line).resampled(), WIDEST_MASK // 2
    within = ((as_xy(centres.points) >= 0) & (as_xy(centres.points) < grey.shape[::-1])).all(axis=1)
    x, y = across(centres.points[within, None], centres.normals[within, None], np.arange(-reach, reach + 1))
    profiles, places = sample(grey, x, y), np.dstack([x, y])
    concrete = np.minimum(*(np.median(side, axis=1) for side in (profiles[:, :10], profiles[:, -10:])))
    run = _run(profiles < _GAP_LEVEL * concrete[:, None], np.full((len(places), 1), reach))
    ends = median_filter(np.hstack(run), (2 * _GAPING + 1, 1), mode="nearest")
    return np.take_along_axis(places, ends[..., None], axis=1)[ends[:, 1] - ends[:, 0] >= _GAPING]


def _hollow(profiles: Floats) -> Floats:
    """How deep water would stand at each point. The edge of a shadow holds none."""
    left, right = (np.maximum.accumulate(profiles[..., ::way], axis=-1)[..., ::way] for way in (1, -1))
    return np.minimum(left, right) - profiles


def _flanks(profiles: Floats, left: NDArray, right: NDArray) -> Floats:
    """The brightness of the concrete just beyond two columns of each profile."""
    steps = np.arange(1, _FLANK / _STEP + 1)
    columns = np.hstack([left - steps, right + steps]).clip(0, profiles.shape[1] - 1)
    levels = np.take_along_axis(profiles, columns.astype(int), axis=1)
    ordered, middle = np.sort(levels.reshape(len(levels), 2, -1)), len(steps) // 2
    medians = (ordered[..., middle - 1] + ordered[..., middle]) / 2  # `np.median` is slow on short rows
    return medians.T[..., None]


def _run(inside: NDArray[np.bool_], seed: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last column of each row's unbroken run around its seed."""
    columns = np.arange(inside.shape[1])
    first = np.where(~inside & (columns < seed), columns, -1).max(axis=1, keepdims=True) + 1
    last = np.where(~inside & (columns > seed), columns, len(columns)).min(axis=1, keepdims=True) - 1
    return first, last


def _dip_widths(profiles: Floats, lowest: NDArray[np.intp], surroundings: Floats, branches: Groups) -> Floats:
    columns = np.arange(profiles.shape[1])
    first, last = _run(profiles < (surroundings + np.take_along_axis(profiles, lowest, axis=1)) / 2, lowest)
    skirt = np.clip((last - first + 1) // 2, _SKIRT[0] / _STEP, _SKIRT[1] / _STEP)
    # Each side has its own brightness, as a crack often parts a wet or shaded side from a dry one.
    left, right = _flanks(profiles, first - skirt, last + skirt)
    rise = np.clip((columns - first + 0.5) / (last - first + 1), 0, 1)
    missing = 1 - profiles / (left + rise * (right - left))
    first, last = _run((missing > 0) & (columns >= first - skirt) & (columns <= last + skirt), lowest)
    missing = np.where((columns >= first) & (columns <= last), missing.clip(0), 0)
    return _STEP * missing.sum(axis=1) / _darkness(missing, branches)


def _darkness(missing: Floats, branches: Groups) -> Floats:
    """A crack wide enough to have a flat floor shows its own darkness. A finer one hides it in the blur."""
    depth = np.maximum(missing.max(axis=1), 1e-6)
    floor, opening = (_STEP * (missing >= level * depth[:, None]).sum(axis=1) for level in (0.75, 0.25))
    flatness = floor / np.maximum(opening, _STEP)  # 0.46 for pure blur, 1 for none
    has_floor = np.interp(flatness, (0.5, 0.65), (0, 1)) * np.interp(floor, (3, 5), (0, 1))
    # A pale floor here and there is a smudge on a hairline; only all along the branch is it a filled crack.
    is_filled = branches.spread(np.interp(branches.median(flatness), (0.6, 0.7), (0, 1)))
    is_crack = is_filled + (1 - is_filled) * np.interp(depth, (0.5, 0.7), (0, 1))
    return np.maximum(DARKNESS + has_floor * is_crack * (depth - DARKNESS), depth)


def _obstacles(dip: Floats, ridge: Floats, grain: Floats) -> NDArray[np.str_]:
    """Why the photo cannot give each crack's width, or nothing if it can."""
    visible = np.maximum(_LEAST_CONTRAST, 5 * grain)
    # Sharpening puts a fainter dark halo around a light line.
    return np.select([dip >= np.maximum(visible, ridge / 5), ridge > 2 * visible], ["", LIGHTER], TOO_FAINT)
