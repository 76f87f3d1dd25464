"""The classic way to find cracks, which needs no training: Canny's edges, filled where they pair up."""

import cv2
import numpy as np

from cbsnet.data.sample import Mask, Photo, long_regions

# The best of a small grid on training photos of DeepCrack and CRACK500.
_BLUR = 2.5  # σ in px
_WEAK, _STRONG = 2, 4  # Canny's thresholds, in multiples of the photo's median gradient
_LEAST_GRADIENT = 4  # in Sobel's units, or the rounding in a smooth photo would count as edges
_WIDEST = 17  # px between the two edges of a crack
_SHORTEST = 60  # px


def edge_mask(photo: Photo) -> Mask:
    """1 on cracks, and on whatever else has sharp edges."""
    grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (0, 0), _BLUR)
    across, down = cv2.spatialGradient(grey)
    texture = max(float(np.median(np.hypot(across, down))), _LEAST_GRADIENT)
    edges = cv2.Canny(across, down, _WEAK * texture, _STRONG * texture, L2gradient=True)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDEST, _WIDEST))
    return long_regions(cv2.morphologyEx(edges, cv2.MORPH_CLOSE, disc) > 0, _SHORTEST).astype(np.uint8)
