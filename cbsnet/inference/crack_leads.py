"""Cracks from how far their logit leads the others. One that is plain here may be faint further on."""

from collections.abc import Iterator
from contextlib import closing
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask, Photo
from cbsnet.inference.tiling import Run, tile_spans
from measure.regions import Regions, find_runs

Leads = NDArray[np.uint8]  # in a byte a pixel, for photos can be large

_LEVEL_OF_TIE, _LEVELS_PER_LOGIT = 128, 8
_FAINT, _LIKELY, _PLAIN = -2.5, -1, 4  # leads in logits
_LEAST_LIKELY, _LEAST_PLAIN = 5, 30  # px
_STEEP = 2.5  # logits a pixel
_CELL = 16  # px; stretches with at most two empty cells between them are near each other


def leads_of(logits: NDArray[np.floating], crack: int) -> Leads:
    rivals = np.maximum.reduce([plane for number, plane in enumerate(logits) if number != crack])
    levels = cv2.addWeighted(
        logits[crack], _LEVELS_PER_LOGIT, rivals, -_LEVELS_PER_LOGIT, _LEVEL_OF_TIE, dtype=cv2.CV_8U
    )
    return np.asarray(levels, np.uint8)


def tiled_leads(photo: Photo, run: Run, longest: int, overlap: int, crack: int) -> Leads:
    bands, strips = (tile_spans(side, longest, overlap) for side in photo.shape[:2])
    with closing(run([photo[window] for window in product(bands, strips)])) as outputs:
        tiles = (leads_of(logits[0], crack) for _, logits in outputs)
        return _joined((_joined(tiles, strips, axis=1) for _ in bands), bands, axis=0)


def _joined(parts: Iterator[Leads], spans: list[slice], axis: int) -> Leads:
    """The next part for each span. Each fades into the one before it."""
    first = next(parts)
    whole = np.empty((*first.shape[:axis], spans[-1].stop, *first.shape[axis + 1 :]), np.uint8)
    along, done = whole.swapaxes(0, axis), spans[0].stop
    along[:done] = first.swapaxes(0, axis)
    for span in spans[1:]:
        part, shared = next(parts).swapaxes(0, axis), done - span.start
        earlier = along[span.start : done].astype(np.float32)
        fade = np.linspace(-0.5, 1.5, shared, dtype=np.float32).clip(0, 1)[:, None]  # edges have no say
        along[span] = part
        along[span.start : done] = earlier + fade * (part[:shared] - earlier) + 0.5
        done = span.stop
    return whole


def followed_cracks(leads: Leads, crack: int) -> Mask:
    """The stretches of at least faint crack that are likely somewhere, and plain there or nearby.

    The mask takes the place of `leads`.
    """
    stretches = Regions.of(_above(leads, _FAINT))
    likely, plain = (_pixels_of_each(stretches, _above(leads, lead)) for lead in (_LIKELY, _PLAIN))
    rim = _rim(leads)
    leads[:] = 0
    chosen = np.flatnonzero(likely >= _LEAST_LIKELY)
    if len(chosen):
        groups = _near_groups(stretches[chosen])
        is_plain = np.bincount(groups, weights=plain[chosen]) >= _LEAST_PLAIN
        for stretch in stretches[chosen[is_plain[groups]]]:
            stretch.paint(leads, crack)
    leads.flat[rim] = 0
    return leads


def _rim(leads: Leads) -> NDArray[np.intp]:
    """Faint pixels on the steep flank of a crack. They would widen it, and do not lengthen it."""
    faint = np.flatnonzero(_above(leads, _FAINT))
    faint = faint[~_above(leads.flat[faint], 0)]
    rise = np.asarray(cv2.dilate(leads, np.ones((3, 3), np.uint8))).flat[faint] - leads.flat[faint]
    return faint[rise >= _STEEP * _LEVELS_PER_LOGIT]


def _above(leads: Leads, lead: float) -> NDArray[np.bool_]:
    return leads > round(_LEVEL_OF_TIE + _LEVELS_PER_LOGIT * lead)


def _pixels_of_each(stretches: Regions, within_them: NDArray[np.bool_]) -> NDArray[np.number]:
    runs = find_runs(within_them)
    return np.bincount(stretches.holding(runs), weights=runs[:, 2], minlength=len(stretches))


def _near_groups(stretches: Regions) -> NDArray[np.int32]:
    """A number for each, which it shares with those that it is near, if only by way of others."""
    cells = np.zeros(np.add(np.floor_divide(stretches.photo_size, _CELL), 1), np.uint8)
    for stretch in stretches:
        x, y = (stretch.xy // _CELL).T
        cells[y, x] = 1
    numbered = cv2.connectedComponents(cv2.dilate(cells, np.ones((3, 3), np.uint8)))[1]
    rows, columns = (stretches.runs[stretches.groups.firsts, :2] // _CELL).T
    return np.asarray(numbered, np.int32)[rows, columns]
