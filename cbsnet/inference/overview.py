"""Cracks from a photo's own pixels, and all other defects from a shrunk copy of it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask


def sure_areas(coarse: Mask, logits: NDArray[np.floating], crack: int | None, lead: float) -> Mask:
    """The defects other than cracks that the network is sure of somewhere. Stains seldom get that far."""
    areas = coarse * (coarse != crack)
    rivals = logits[[0, crack or 0]].max(axis=0)
    count, regions = cv2.connectedComponents((areas > 0).view(np.uint8))
    is_sure = np.zeros(count, bool)
    is_sure[np.asarray(regions, np.int32)[logits.max(axis=0) - rivals > lead]] = True
    return areas * is_sure[np.asarray(regions, np.int32)]


def with_overview(cracks: Mask, areas: Mask) -> Mask:
    """Paints the smaller mask of `areas` over `cracks`."""
    for class_id in np.unique(areas[areas > 0]):
        # Each class is laid under those that follow it, so that no gap opens between a spall and its rebar.
        cover = cv2.GaussianBlur((areas >= class_id) * np.uint8(255), (3, 3), 0.6)
        np.putmask(cracks, cv2.resize(cover, cracks.shape[::-1]) > 127, class_id)
    return cracks
