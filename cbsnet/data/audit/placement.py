"""Whether a photo shows anything where its labels put cracks."""

import cv2
import numpy as np
from numpy.typing import NDArray

_LEAST_RATIO = 1.12  # by which the contrast under a crack differs from that beside it


def stands_out(grey: NDArray[np.uint8], cracks: NDArray[np.uint8]) -> bool:
    """Cracks may be dark or pale, thin or wide. Only labels that lie on plain wall differ in no way."""
    step = max(grey.shape) // 64 + 1
    beside = cv2.subtract(cv2.dilate(cracks, np.ones((8 * step + 1,) * 2, np.uint8)), cracks)
    if not cracks.any() or not beside.any():
        return True
    for reach in (2 * step + 1, 16 * step + 1):
        local = cv2.blur(grey, (reach, reach))
        for contrast in (cv2.subtract(local, grey), cv2.subtract(grey, local)):
            low, high = sorted(cv2.mean(contrast, region)[0] for region in (cracks, beside))
            if high > _LEAST_RATIO * low:
                return True
    return False
