"""Moving real defects onto another wall, so that a model cannot know them by their surroundings."""

from dataclasses import replace

import cv2
import numpy as np

from cbsnet.data.drawn.shapes import Field
from cbsnet.data.examples import Example
from cbsnet.data.sample import IGNORE, Photo

_MARGIN = np.ones((7, 7), np.uint8)  # labels often leave out a defect's edge
_LEAST_SOUND_SHARE = 0.25  # with less, the donor wall's own colour is unknown
_MOST_THIN_SHARE = 0.2  # of a crop that its defects cover, with their margin
_DARK_LEVEL = np.float32(8)  # added to grey levels, so that ratios stay calm in the dark
_FAINTEST = 0.55  # of a crack's own contrast


def transplanted(donor: Example, host: Example, rng: np.random.Generator) -> Example:
    """The host with the donor's defects, in the host's light and colour. Both are of one size.

    Large defects are pasted. If they cover little, as cracks do, the donor's whole shading is laid over the
    host, which leaves no seam.
    """
    defects = (donor.labels > 0) & (donor.mask != IGNORE)
    moved = np.asarray(cv2.dilate(defects.view(np.uint8), _MARGIN), np.float32)
    if not defects.any() or 1 - moved.mean() < _LEAST_SOUND_SHARE:
        return donor
    shading = (donor.photo + _DARK_LEVEL) / _wall_colour(donor.photo, 1 - moved)
    if moved.mean() < _MOST_THIN_SHARE:
        photo = host.photo * (1 + (shading.clip(max=1.5) - 1) * np.float32(rng.uniform(_FAINTEST, 1)))
        labels = np.where(donor.labels > 0, donor.labels, host.labels)
    else:
        relit = shading * _wall_colour(host.photo, 1 - moved) - _DARK_LEVEL
        opacity = np.asarray(cv2.GaussianBlur(moved, (0, 0), 1.5))[..., None]
        photo = host.photo + opacity * (relit - host.photo)
        labels = np.where(defects, donor.labels, host.labels)
    return replace(
        donor,
        photo=photo.clip(0, 255).astype(np.uint8),
        labels=labels,
        unlabelled=frozenset(n for n in donor.unlabelled | host.unlabelled if n not in labels),
    )


def _wall_colour(photo: Photo, sound: Field) -> Field:
    """The local mean of the sound pixels, which fades into their overall mean where there are none."""
    weighted = np.dstack([(photo + _DARK_LEVEL) * sound[..., None], sound])
    coarse = cv2.GaussianBlur(cv2.resize(weighted, (16, 16), interpolation=cv2.INTER_AREA), (0, 0), 1)
    coarse = coarse + 0.05 * coarse.mean(axis=(0, 1))
    return np.asarray(cv2.resize(coarse[..., :3] / coarse[..., 3:], sound.shape[::-1]), np.float32)
