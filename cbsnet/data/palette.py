"""The colours of classes, in the masks that we write and in pictures."""

import colorsys
from pathlib import Path

import numpy as np
from PIL import Image

from cbsnet.data.sample import IGNORE, Mask, Photo
from cbsnet.files import atomic_path

_GOLDEN_TURN = 0.618034  # keeps the hues of neighbouring classes far apart
_DEFAULT_COLOURS = [(0, 0, 0), (255, 0, 0), (255, 200, 0), (0, 160, 255)]
_FURTHER_COLOURS = [
    tuple(round(255 * level) for level in colorsys.hsv_to_rgb((0.33 + _GOLDEN_TURN * n) % 1, 0.8, 0.9))
    for n in range(IGNORE - len(_DEFAULT_COLOURS))
]
PALETTE = np.array([*_DEFAULT_COLOURS, *_FURTHER_COLOURS, (224, 224, 192)], dtype=np.uint8)


def write_mask(path: Path, mask: Mask) -> None:
    """Save class numbers as a palette PNG."""
    image = Image.fromarray(mask)
    image.putpalette(PALETTE.tobytes())
    with atomic_path(path) as partial:
        image.save(partial, format="PNG", compress_level=2)


def overlay(photo: Photo, mask: Mask, opacity: float = 0.6) -> Photo:
    """The photo with each class tinted in its colour."""
    tinted, marked = photo.copy(), mask > 0
    tinted[marked] = (1 - opacity) * photo[marked] + opacity * PALETTE[mask[marked]]
    return tinted
