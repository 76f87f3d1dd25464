"""Crack labels that were drawn as wide bands, narrowed to the dark line within them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cbsnet.data.overview import crack_number
from cbsnet.data.sample import IGNORE, Derived, Instance, LabelledSet, Mask, Photo, long_regions

_CORE, _FRINGE = 0.42, 0.15  # shares of the greatest darkness nearby
_TEXTURE_PERCENTILE = 85  # of the darkness outside the bands, which a crack must pass
_LEAST_DARKNESS = 3  # grey levels: on a smooth wall, less is the camera's noise
_SHORTEST = 8  # px
_LEAST_WINDOW = 15  # px


def narrowed(photo: Photo, mask: Mask, crack: int) -> Mask:
    """Beside the line, a band becomes background. Where no line shows, it is ignored."""
    band = mask == crack
    if not band.any() or band.all():
        return mask
    depth = cv2.distanceTransform(band.view(np.uint8), cv2.DIST_C, 3)[band]
    side = max(_LEAST_WINDOW, int(3 * np.percentile(depth, 90)) | 1)
    window = np.ones((side, side), np.uint8)
    grey = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    darkness = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, window), np.float32)
    usual, texture = np.percentile(darkness[~band], [50, _TEXTURE_PERCENTILE]).tolist()
    darkness = (darkness - usual) * band
    darkest = np.asarray(cv2.dilate(darkness, window[2:-2, 2:-2]), np.float32)
    line = long_regions(
        darkness > np.maximum(_CORE * darkest, max(texture - usual, _LEAST_DARKNESS)), _SHORTEST
    )
    is_beside = cv2.dilate(line.view(np.uint8), window[2:-2, 2:-2]).astype(bool)
    narrow = mask.copy()
    narrow[band] = IGNORE
    narrow[band & is_beside & (darkness < _FRINGE * darkest)] = 0
    narrow[line] = crack
    return narrow


@dataclass(frozen=True, kw_only=True)
class _Narrowed(Derived):
    crack: int

    def mask(self) -> Mask:
        return narrowed(self.photo(), self.original.mask(), self.crack)

    def instances(self) -> list[Instance]:
        """As they were labelled: a crack stays one, though its line may show only here and there."""
        line = self.mask() == self.crack
        found = (
            replace(each, pixels=each.pixels & line[each.box]) if each.class_id == self.crack else each
            for each in self.original.instances()
        )
        return [instance for instance in found if instance.pixels.any()]


def with_narrow_cracks(labelled_set: LabelledSet) -> LabelledSet:
    crack = crack_number(labelled_set.classes)
    samples = [
        _Narrowed.of(sample, crack=crack) if crack in sample.present else sample
        for sample in labelled_set.samples
    ]
    return replace(labelled_set, samples=samples)
