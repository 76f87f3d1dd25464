"""Moving real defects onto another wall, so that a model cannot know them by their surroundings."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.examples import Example
from cbsnet.data.sample import IGNORE, Photo

_MARGIN = np.ones((7, 7), np.uint8)  # labels often leave out a defect's edge
_LEAST_SOUND_SHARE = 0.25  # with less, the donor wall's own colour is unknown

Field = NDArray[np.float32]


def transplanted(donor: Example, host: Example) -> Example:
    """The host with the donor's defects, in the host's light and colour. Both are of one size."""
    defects = (donor.labels > 0) & (donor.mask != IGNORE)
    moved = np.asarray(cv2.dilate(defects.view(np.uint8), _MARGIN), np.float32)
    if not defects.any() or 1 - moved.mean() < _LEAST_SOUND_SHARE:
        return donor
    relit = donor.photo * (_wall_colour(host.photo, 1 - moved) / _wall_colour(donor.photo, 1 - moved))
    opacity = np.asarray(cv2.GaussianBlur(moved, (0, 0), 1.5))[..., None]
    labels = np.where(defects, donor.labels, host.labels)
    return replace(
        donor,
        photo=(host.photo + opacity * (relit - host.photo)).clip(0, 255).astype(np.uint8),
        labels=labels,
        unlabelled=frozenset(n for n in donor.unlabelled | host.unlabelled if n not in labels),
    )


def _wall_colour(photo: Photo, sound: Field) -> Field:
    """The local mean of the sound pixels, which fades into their overall mean where there are none."""
    weighted = np.dstack([(photo + np.float32(8)) * sound[..., None], sound])
    coarse = cv2.GaussianBlur(cv2.resize(weighted, (16, 16), interpolation=cv2.INTER_AREA), (0, 0), 1)
    coarse = coarse + 0.05 * coarse.mean(axis=(0, 1))
    return np.asarray(cv2.resize(coarse[..., :3] / coarse[..., 3:], sound.shape[::-1]), np.float32)
