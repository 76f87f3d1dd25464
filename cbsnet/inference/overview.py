"""Cracks from a photo's own pixels, and all other defects from a shrunk copy of it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask

_SURE = 4  # a lead in logits, or odds of 55 to 1


def sure_areas(coarse: Mask, logits: NDArray[np.floating], crack: int | None) -> Mask:
    """The defects other than cracks that the network is sure of somewhere. Stains seldom get that far."""
    areas = coarse * (coarse != crack)
    rivals = logits[[0, crack or 0]].max(axis=0)
    count, regions = cv2.connectedComponents((areas > 0).view(np.uint8))
    is_sure = np.zeros(count, bool)
    is_sure[np.asarray(regions, np.int32)[logits.max(axis=0) - rivals > _SURE]] = True
    return areas * is_sure[np.asarray(regions, np.int32)]


def with_overview(fine: Mask, areas: Mask, crack: int | None) -> Mask:
    """The cracks of `fine`, under the smaller mask of `areas`. `fine` is overwritten."""
    cv2.LUT(fine, np.where(np.arange(256) == crack, crack or 0, 0).astype(np.uint8), dst=fine)
    for class_id in np.unique(areas[areas > 0]):
        # Each class is laid under those that follow it, so that no gap opens between a spall and its rebar.
        cover = cv2.GaussianBlur((areas >= class_id) * np.uint8(255), (3, 3), 0.6)
        np.putmask(fine, cv2.resize(cover, fine.shape[::-1]) > 127, class_id)
    return fine
