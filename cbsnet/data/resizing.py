"""Resizing photos, and labels so that thin cracks survive it."""

import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from cbsnet.data.sample import IGNORE, Photo

Label = TypeVar("Label", np.uint8, np.int32)


def resize_photo(photo: Photo, size: tuple[int, int]) -> Photo:
    shrinks = size[0] < photo.shape[0] or size[1] < photo.shape[1]
    return np.asarray(
        cv2.resize(photo, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    )


def resize_labels(labels: NDArray[Label], size: tuple[int, int]) -> NDArray[Label]:
    """Take the nearest label, and then redraw the centrelines of whatever is thin enough to fall between."""
    steps = np.divide(labels.shape, size)
    rows, columns = (((np.arange(n) + 0.5) * step).astype(int) for n, step in zip(size, steps, strict=True))
    resized = labels[rows][:, columns]
    if steps.max() > 1:
        classes = labels.astype(np.uint8)
        counts = cv2.calcHist([classes], [0], None, [IGNORE], [0, IGNORE]).ravel()
        for class_id in np.flatnonzero(counts[1:]) + 1:
            y, x = _thin_centrelines((classes == class_id).view(np.uint8), math.ceil(steps.max()))
            resized[((y + 0.5) / steps[0]).astype(int), ((x + 0.5) / steps[1]).astype(int)] = labels[y, x]
    return resized


def _thin_centrelines(region: NDArray[np.uint8], step: int) -> tuple[NDArray[np.intp], ...]:
    """The skeleton of the parts that sampling every `step` pixels could break, reaching into the rest."""
    block = np.ones((2 * step + 1,) * 2, np.uint8)
    thin = region - cv2.morphologyEx(region, cv2.MORPH_OPEN, block)
    reach = np.ones((4 * step + 1,) * 2, np.uint8)
    return np.nonzero(skeletonize((cv2.dilate(thin, reach) & region).view(bool)))
