"""Cracks from a photo's own pixels, and all other defects from a shrunk copy of it."""

import cv2
import numpy as np

from cbsnet.data.sample import Mask


def with_overview(fine: Mask, coarse: Mask, crack: int | None) -> Mask:
    """The cracks of `fine`, under the other classes of the smaller `coarse`. `fine` is overwritten."""
    cv2.LUT(fine, np.where(np.arange(256) == crack, crack or 0, 0).astype(np.uint8), dst=fine)
    areas = coarse * (coarse != crack)
    for class_id in np.unique(areas[areas > 0]):
        # Each class is laid under those that follow it, so that no gap opens between a spall and its rebar.
        cover = cv2.GaussianBlur((areas >= class_id) * np.uint8(255), (3, 3), 0.6)
        np.putmask(fine, cv2.resize(cover, fine.shape[::-1]) > 127, class_id)
    return fine
