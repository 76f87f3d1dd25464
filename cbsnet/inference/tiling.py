"""A class mask for a photo of any size, from blended tiles."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import IGNORE, Mask, Photo

Outputs = Sequence[NDArray[Any]]  # of a network for one tile, each as a batch of one
Run = Callable[[Sequence[Photo]], Generator[Outputs, None, None]]  # takes tiles of one size
Places = NDArray[np.intp]

MANY_TILES = 8  # enough to repay a runtime for compiling the network for their size
KEPT_SIZES = 4  # so compiled: two cameras, held either way


def tile_spans(length: int, longest: int, overlap: int) -> list[slice]:
    """The fewest equal tiles that cover `length`, each no longer than it needs to be."""
    if length <= longest:
        return [slice(0, length)]
    count = math.ceil((length - overlap) / (longest - overlap))
    # Networks pad to their stride anyway, and real pixels serve better than padding.
    side = min(longest, 32 * math.ceil((overlap + (length - overlap) / count) / 32))
    return [slice(start, start + side) for start in np.linspace(0, length - side, count).astype(int).tolist()]


def predict_tiled(photo: Photo, run: Run, longest: int, overlap: int) -> Mask:
    """`run` gives each tile's class mask and logits. About one row of tiles is held as floats.

    Where tiles agree on a class, no blend of their logits can name another, so only the rest is blended.
    """
    bands, strips = (tile_spans(side, longest, overlap) for side in photo.shape[:2])
    windows = list(product(bands, strips))
    mask = np.full(photo.shape[:2], IGNORE, np.uint8)
    held: list[_Tile] = []
    with closing(run([photo[window] for window in windows])) as outputs:
        for (rows, columns), (classes, logits) in zip(windows, outputs, strict=True):
            last_band = max(band.start for band in bands if band.start < rows.stop)
            held = [tile for tile in held if tile.needed_until > (rows.start, columns.start)]
            held.append(_Tile(rows.start, columns.start, logits[0], needed_until=(last_band, columns.stop)))
            drawn = mask[rows, columns]
            y, x = np.divmod(np.flatnonzero((drawn != classes[0]) & (drawn != IGNORE)), drawn.shape[1])
            drawn[:] = classes[0]
            if len(y):
                drawn[y, x] = _blended(held, y + rows.start, x + columns.start, overlap)
    return mask


@dataclass(frozen=True)
class _Tile:
    top: int
    left: int
    logits: NDArray[np.floating]  # class × height × width
    needed_until: tuple[int, int]  # no tile whose top and left come later in reading order overlaps it


def _blended(tiles: Sequence[_Tile], rows: Places, columns: Places, overlap: int) -> Places:
    """The sum needs no dividing by the weights: that would not change which class wins."""
    total = np.zeros((len(tiles[0].logits), len(rows)))
    for tile in tiles:
        _, height, width = tile.logits.shape
        y, x = rows - tile.top, columns - tile.left
        inside = np.flatnonzero((y >= 0) & (y < height) & (x >= 0) & (x < width))
        y, x = y[inside], x[inside]
        total[:, inside] += tile.logits[:, y, x] * (_fade(y, height, overlap) * _fade(x, width, overlap))
    return total.argmax(axis=0)


def _fade(places: Places, length: int, overlap: int) -> NDArray[np.floating]:
    """Weights that fall towards both ends of a tile, where the network has seen the least."""
    inwards = np.minimum(places, length - 1 - places) + 0.5
    return np.minimum(inwards / max(overlap, 1), 1) ** 2
