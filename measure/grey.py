"""Width from the grey levels across a crack.

Blur spreads a crack's darkness but keeps its sum. So width = missing brightness ÷ the darkness of a crack.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from measure.curves import Floats, across, normals, resample, sample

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


@dataclass(frozen=True)
class Reading:
    """The widths along a branch. The rest are shares of the concrete's brightness, over the whole branch."""

    widths: Floats
    dip: float
    ridge: float
    grain: float


def to_grey(photo: NDArray) -> NDArray:
    photo = photo if photo.dtype == np.uint8 else photo.astype(np.float32)
    photo = np.atleast_3d(photo)
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.shape[2] >= 3 else photo[..., 0]


def read_widths(grey: NDArray, centres: Floats, mask_widths: Floats) -> Reading:
    """The width of the darkest line inside the mask, at each centre."""
    search = mask_widths[:, None] / 2 + 1
    side = int((1.5 * search.max() + _SKIRT[1] + _FLANK) / _STEP)
    offsets = _STEP * np.arange(-side, side + 1)
    profiles = sample(grey, across(centres, normals(centres), offsets))
    profiles = np.maximum(uniform_filter1d(profiles, _AVERAGED, axis=0), 1e-6)
    span = np.full((len(centres), 1), int(_FLANK / _STEP))
    surroundings = _flanks(profiles, span, len(offsets) - 1 - span).min(axis=1, keepdims=True)
    # A dark grain at the mask's edge must not win over a faint crack in its middle.
    likely = (_hollow(profiles) + 1e-9) * (1 - (offsets / search) ** 2 / 2)
    lowest = np.where(abs(offsets) <= search, likely, -1).argmax(axis=1, keepdims=True)
    # Along the crack, the concrete's grain averages out and the crack does not.
    relative, columns = profiles / surroundings, abs(offsets) <= np.median(search)
    mean, grain = relative.mean(axis=0), np.median(relative.std(axis=0)) / np.sqrt(len(centres) / _AVERAGED)
    widths = _dip_widths(profiles, lowest, surroundings)
    return Reading(widths, _hollow(mean)[columns].max(), _hollow(-mean)[columns].max(), grain)


def gaping_spans(grey: NDArray, line: Floats) -> Floats:
    """Pairs of points on the two sides of a crack, wherever it gapes around a line that was drawn in it."""
    centres, reach = resample(line), WIDEST_MASK // 2
    within = ((centres >= 0) & (centres < grey.shape[::-1])).all(axis=1)
    places = across(centres[within], normals(centres)[within], np.arange(-reach, reach + 1))
    profiles = sample(grey, places)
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
    return np.median(levels.reshape(len(levels), 2, -1), axis=2)


def _run(inside: NDArray[np.bool_], seed: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last column of each row's unbroken run around its seed."""
    columns = np.arange(inside.shape[1])
    first = np.where(~inside & (columns < seed), columns, -1).max(axis=1, keepdims=True) + 1
    last = np.where(~inside & (columns > seed), columns, len(columns)).min(axis=1, keepdims=True) - 1
    return first, last


def _dip_widths(profiles: Floats, lowest: NDArray[np.intp], surroundings: Floats) -> Floats:
    columns = np.arange(profiles.shape[1])
    first, last = _run(profiles < (surroundings + np.take_along_axis(profiles, lowest, axis=1)) / 2, lowest)
    skirt = np.clip((last - first + 1) // 2, _SKIRT[0] / _STEP, _SKIRT[1] / _STEP)
    # Each side has its own brightness, as a crack often parts a wet or shaded side from a dry one.
    left, right = np.hsplit(_flanks(profiles, first - skirt, last + skirt), 2)
    rise = np.clip((columns - first + 0.5) / (last - first + 1), 0, 1)
    missing = 1 - profiles / (left + rise * (right - left))
    first, last = _run((missing > 0) & (columns >= first - skirt) & (columns <= last + skirt), lowest)
    missing = np.where((columns >= first) & (columns <= last), missing.clip(0), 0)
    return _STEP * missing.sum(axis=1) / _darkness(missing)


def _darkness(missing: Floats) -> Floats:
    """A crack wide enough to have a flat floor shows its own darkness. A finer one hides it in the blur."""
    depth = np.maximum(missing.max(axis=1), 1e-6)
    floor, opening = (_STEP * (missing >= level * depth[:, None]).sum(axis=1) for level in (0.75, 0.25))
    flatness = floor / np.maximum(opening, _STEP)  # 0.46 for pure blur, 1 for none
    has_floor = np.interp(flatness, (0.5, 0.65), (0, 1)) * np.interp(floor, (3, 5), (0, 1))
    # A pale floor here and there is a smudge on a hairline; only all along the branch is it a filled crack.
    is_crack = np.interp(depth, (0.5, 0.7), (np.interp(np.median(flatness), (0.6, 0.7), (0, 1)), 1))
    return np.maximum(DARKNESS + has_floor * is_crack * (depth - DARKNESS), depth)


def obstacle(readings: list[Reading]) -> str:
    """Why the photo cannot give this crack's width, or nothing if it can."""
    lengths = [len(reading.widths) for reading in readings]
    dip, ridge, grain = np.average([(each.dip, each.ridge, each.grain) for each in readings], 0, lengths)
    visible = max(_LEAST_CONTRAST, 5 * grain)
    # Sharpening puts a fainter dark halo around a light line.
    if dip >= max(visible, ridge / 5):
        return ""
    return LIGHTER if ridge > 2 * visible else TOO_FAINT
