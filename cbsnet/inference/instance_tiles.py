"""Instances that were found tile by tile, joined where neighbouring tiles agree."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cbsnet.data.sample import Photo
from cbsnet.inference.tiling import tile_spans

Numbers = NDArray[np.int32]  # 0, or the number of the pixel's instance, counted from 1


@dataclass(frozen=True)
class Found:
    numbers: Numbers
    classes: NDArray[np.int64]  # this and what follows: by instance number, so that the first entry is unused
    types: NDArray[np.int64]  # the crack type that the network gave, or −1
    scores: NDArray[np.float64]


def find_tiled(photo: Photo, find: Callable[[Photo], Found], longest: int, overlap: int) -> Found:
    """Each tile draws up to the middle of its overlaps. Only one row of tiles is held at a time."""
    bands, strips = (tile_spans(side, longest, overlap) for side in photo.shape[:2])
    numbers = np.zeros(photo.shape[:2], np.int32)
    classes, types, scores = [0], [-1], [0.0]
    links = [np.empty((0, 2), np.int32)]
    latest: dict[int, Numbers] = {}  # the last tile of each strip
    for band, (rows, own_rows) in enumerate(zip(bands, _cores(bands), strict=True)):
        for strip, (columns, own_columns) in enumerate(zip(strips, _cores(strips), strict=True)):
            found = find(photo[rows, columns])
            tile = np.where(found.numbers > 0, found.numbers + len(classes) - 1, 0)
            classes.extend(found.classes[1:])
            types.extend(found.types[1:])
            scores.extend(found.scores[1:])
            if band:
                links.append(_agreeing(latest[strip], tile, bands[band - 1].stop - rows.start))
            if strip:
                links.append(_agreeing(latest[strip - 1].T, tile.T, strips[strip - 1].stop - columns.start))
            latest[strip] = tile
            numbers[rows, columns][own_rows, own_columns] = tile[own_rows, own_columns]
    parts = Found(numbers, np.array(classes), np.array(types), np.array(scores))
    return _joined(parts, np.concatenate(links))


def _cores(spans: list[slice]) -> list[slice]:
    """The part within each span that it draws."""
    borders = [0, *((one.stop + other.start) // 2 for one, other in pairwise(spans)), spans[-1].stop]
    return [
        slice(start - span.start, stop - span.start)
        for span, (start, stop) in zip(spans, pairwise(borders), strict=True)
    ]


def _agreeing(upper: Numbers, lower: Numbers, overlap: int) -> NDArray[np.int32]:
    """The pairs of instances that share most of the smaller in the overlap, or a line half way across it."""
    upper, lower = upper[len(upper) - overlap :], lower[:overlap]
    both = (upper > 0) & (lower > 0)
    pairs, shared = np.unique(np.stack([upper[both], lower[both]], axis=1), axis=0, return_counts=True)
    areas = np.bincount(np.concatenate([upper[upper > 0], lower[lower > 0]]))
    return pairs[2 * shared >= areas[pairs].min(axis=1).clip(max=overlap)]


def _joined(parts: Found, links: NDArray[np.int32]) -> Found:
    """A whole's score is the mean over its pixels. Its parts' crack types say nothing of its own."""
    links = links[parts.classes[links[:, 0]] == parts.classes[links[:, 1]]]
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(parts.classes),) * 2)
    wholes = connected_components(graph, directed=False)[1]
    _, first, sizes = np.unique(wholes, return_index=True, return_counts=True)
    marked = parts.numbers > 0
    areas = np.bincount(parts.numbers[marked], minlength=len(wholes))
    scores = np.bincount(wholes, areas * parts.scores) / np.bincount(wholes, areas).clip(min=1)
    parts.numbers[marked] = wholes[parts.numbers[marked]]
    return Found(parts.numbers, parts.classes[first], np.where(sizes == 1, parts.types[first], -1), scores)
