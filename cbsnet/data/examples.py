"""Photos with their labels as arrays, the form in which tasks get them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.resizing import resize_labels, resize_photo
from cbsnet.data.sample import IGNORE, Mask, Photo, Sample

# Class number + 256 × instance number, so that one array goes through crops, turns and resizes.
LabelMap = NDArray[np.int32]


@dataclass(frozen=True)
class Example:
    name: str
    photo: Photo
    labels: LabelMap
    unlabelled: frozenset[int] = frozenset()  # classes that nobody marked here: they may hide in background

    @property
    def mask(self) -> Mask:
        return self.labels.astype(np.uint8)

    @property
    def instance_ids(self) -> NDArray[np.int32]:
        """0 outside instances, and everywhere unless instances were asked for."""
        return self.labels >> 8

    def resized(self, height: int, width: int) -> "Example":
        size = (height, width)
        return replace(self, photo=resize_photo(self.photo, size), labels=resize_labels(self.labels, size))

    def cropped(self, top: int, left: int, height: int, width: int) -> "Example":
        window = np.s_[top : top + height, left : left + width]
        return replace(self, photo=self.photo[window], labels=self.labels[window])

    def padded(self, side: int) -> "Example":
        """At least `side` pixels each way. What is added is mirrored in the photo, and ignored."""
        below, beside = (max(0, side - length) for length in self.labels.shape)
        photo = cv2.copyMakeBorder(self.photo, 0, below, 0, beside, cv2.BORDER_REFLECT)
        labels = np.pad(self.labels, ((0, below), (0, beside)), constant_values=IGNORE)
        return replace(self, photo=np.asarray(photo), labels=labels)


def read_example(sample: Sample, *, instances: bool = False, resize: int | None = None) -> Example:
    """The whole photo, squeezed to `resize` pixels square if that is given."""
    photo, labels = sample.photo(), sample.mask().astype(np.int32)
    if instances:
        # The smallest go last, so that a large instance cannot hide them.
        by_size = sorted(sample.instances(), key=lambda instance: -np.count_nonzero(instance.pixels))
        for number, instance in enumerate(by_size, start=1):
            window = labels[instance.box]
            window[instance.pixels & (window & 255 == instance.class_id)] = number << 8 | instance.class_id
    example = Example(sample.name, photo, labels, sample.unlabelled)
    return example.resized(resize, resize) if resize else example
