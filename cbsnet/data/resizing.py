"""Resizing photos, and labels so that thin cracks survive it."""

import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from cbsnet.data.sample import IGNORE, Mask, Photo

Label = TypeVar("Label", np.uint8, np.int32)

_LONGEST_STEP = 10  # px of labels to one of the result: thinning costs more than its area beyond this


def resize_photo(photo: Photo, size: tuple[int, int]) -> Photo:
    shrinks = size[0] < photo.shape[0] or size[1] < photo.shape[1]
    return np.asarray(
        cv2.resize(photo, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    )


def resize_labels(labels: NDArray[Label], size: tuple[int, int]) -> NDArray[Label]:
    """Take the nearest label, and then redraw the centrelines of whatever is thin enough to fall between."""
    labels = _within_reach(labels, size)
    steps = np.divide(labels.shape, size)
    rows, columns = (((np.arange(n) + 0.5) * step).astype(int) for n, step in zip(size, steps, strict=True))
    resized = labels[rows][:, columns]
    if steps.max() <= 1:
        return resized
    classes = labels.astype(np.uint8)
    counts = cv2.calcHist([classes], [0], None, [IGNORE], [0, IGNORE]).ravel()
    parts = {
        class_id: _wide_parts_and_centrelines((classes == class_id).view(np.uint8), math.ceil(steps.max()))
        for class_id in np.flatnonzero(counts[1:]) + 1
    }
    # The thinnest class goes last, or the ragged edge of a spall would cut the crack that runs into it.
    for class_id in sorted(
        parts, key=lambda class_id: -np.count_nonzero(parts[class_id][0]) / counts[class_id]
    ):
        wide, (y, x) = parts[class_id]
        redrawn = ((y + 0.5) / steps[0]).astype(int), ((x + 0.5) / steps[1]).astype(int)
        resized[redrawn] = labels[y, x]
        anchors = wide[rows][:, columns].view(bool)
        anchors[redrawn] = True
        resized[_strays(resized.astype(np.uint8) == class_id, anchors)] = 0
    return resized


def _within_reach(labels: NDArray[Label], size: tuple[int, int]) -> NDArray[Label]:
    """Far larger labels are first shrunk in blocks. Each takes its rarest class, so that no crack breaks."""
    most = np.minimum(labels.shape, np.multiply(size, _LONGEST_STEP))
    if tuple(most) == labels.shape:
        return labels
    classes = labels.astype(np.uint8)
    counts = cv2.calcHist([classes], [0], None, [256], [0, 256]).ravel()
    counts[0] = np.inf
    # The top byte ranks a pixel's class by its rarity, so that a block's maximum carries the label along.
    ranked = ((-counts).argsort().argsort().astype(np.uint32) << 24)[classes]
    np.bitwise_or(ranked, labels, out=ranked, casting="unsafe")
    for axis, (length, side) in enumerate(zip(labels.shape, most, strict=True)):
        ranked = np.maximum.reduceat(ranked, np.arange(side) * length // side, axis=axis)
    return (ranked & 0xFFFFFF).astype(labels.dtype)


def _wide_parts_and_centrelines(region: Mask, step: int) -> tuple[Mask, tuple[NDArray[np.intp], ...]]:
    """What sampling every `step` pixels cannot break, and the skeleton of the rest, reaching into it."""
    wide = np.asarray(
        cv2.morphologyEx(region, cv2.MORPH_OPEN, np.ones((2 * step + 1,) * 2, np.uint8)), np.uint8
    )
    near_thin = np.asarray(cv2.dilate(region - wide, np.ones((4 * step + 1,) * 2, np.uint8)), np.uint8)
    return wide, np.nonzero(skeletonize((near_thin & region).view(bool)))


def _strays(region: NDArray[np.bool_], anchors: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Specks that sampling took from the edge of a thin crack, apart from its redrawn centreline."""
    count, numbered = cv2.connectedComponents(region.view(np.uint8))
    pieces = np.asarray(numbered, np.int32)
    is_stray = np.arange(count) > 0
    is_stray[pieces[anchors]] = False
    return is_stray[pieces]
