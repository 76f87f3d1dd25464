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
_FAINT, _PLAIN = -2.5, 3  # leads in logits
_LEAST_PLAIN_PIXELS = 10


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
    """Every stretch of at least faint crack that is plain somewhere. The mask takes the place of `leads`."""
    faint, plain = (_LEVEL_OF_TIE + _LEVELS_PER_LOGIT * lead for lead in (_FAINT, _PLAIN))
    stretches, plain_runs = Regions.of(leads > faint), find_runs(leads > plain)
    leads[:] = 0
    if len(plain_runs):
        plain_pixels = np.bincount(stretches.holding(plain_runs), weights=plain_runs[:, 2])
        for stretch in stretches[np.flatnonzero(plain_pixels >= _LEAST_PLAIN_PIXELS)]:
            stretch.paint(leads, crack)
    return leads
