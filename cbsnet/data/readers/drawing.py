"""Shapes to class masks and instances: which of two overlapping shapes shows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cbsnet.data.classes import Numbering
from cbsnet.data.readers.shapes import Shape
from cbsnet.data.sample import IGNORE, Instance, Mask

LAYERS = {"crack": 1, "rebar": 2}  # thin defects lie on top of areas, which are layer 0
_LEAST_VISIBLE = 0.1  # a shape of which less shows counts as buried


@dataclass(frozen=True, slots=True)
class Drawing:
    size: tuple[int, int]
    shapes: tuple[Shape, ...] = ()

    @property
    def labels(self) -> set[str]:
        return {shape.label for shape in self.shapes}

    def mask(self, numbering: Numbering) -> Mask:
        """Later shapes cover earlier ones, but never a thinner class, and never a whole defect."""
        mask = np.zeros(self.size, np.uint8)
        patches = [patch for _, patch in self._patches(numbering)]
        if len({patch.class_id for patch in patches}) < 2:
            for patch in patches:
                np.copyto(mask[patch.box], patch.class_id, where=patch.pixels)
            return mask
        layers = np.zeros(IGNORE + 1, np.uint8)
        layers[: len(numbering.classes)] = [LAYERS.get(name, 0) for name in numbering.classes]
        for patch in patches:
            erases = patch.class_id in (0, IGNORE)
            _paint(mask, patch, layers, layers.max() if erases else layers[patch.class_id])
        for patch in sorted(patches, key=lambda patch: -np.count_nonzero(patch.pixels)):
            if _is_buried(patch, mask):
                _paint(mask, patch, layers, max(layers[patch.class_id], LAYERS["crack"]))
        return mask

    def instances(self, numbering: Numbering) -> list[Instance]:
        """Each shape or group whole, also where another class covers it, but without what was erased."""
        groups: dict[Hashable, list[Instance]] = defaultdict(list)
        erased = False
        for index, (shape, patch) in enumerate(self._patches(numbering)):
            if patch.class_id in (0, IGNORE):
                erased = True
            else:
                groups[index if shape.group is None else (patch.class_id, shape.group)].append(patch)
        instances = [_joined(patches) for patches in groups.values()]
        if erased:
            kept = cv2.inRange(self.mask(numbering), 1, IGNORE - 1) > 0
            instances = [replace(whole, pixels=whole.pixels & kept[whole.box]) for whole in instances]
        return [trimmed(instance) for instance in instances if instance.pixels.any()]

    def pixel_counts(self, numbering: Numbering) -> Mapping[int, int]:
        mask = self.mask(numbering)
        numbers = {numbering.numbers[label] for label in self.labels} - {0}
        return {number: int(np.count_nonzero(mask == number)) for number in numbers}

    def _patches(self, numbering: Numbering) -> Iterator[tuple[Shape, Instance]]:
        """A label that the user dropped must not rub out the defects under it, as a drawn hole does."""
        for shape in sorted(self.shapes, key=lambda shape: shape.label not in numbering.dropped):
            number, window = numbering.numbers[shape.label], shape.bounds_within(self.size)
            if window and (number or shape.label not in numbering.dropped):
                yield shape, Instance(number, window[0], window[1], shape.draw(window))


def _paint(mask: Mask, patch: Instance, layers: np.ndarray, highest: int) -> None:
    """Paint over the classes up to a layer."""
    window = mask[patch.box]
    np.copyto(window, patch.class_id, where=patch.pixels & (cv2.LUT(window, layers) <= highest))


def _is_buried(patch: Instance, mask: Mask) -> bool:
    shown = mask[patch.box][patch.pixels]
    covered = np.count_nonzero((shown != patch.class_id) & (shown != 0) & (shown != IGNORE))
    return patch.class_id not in (0, IGNORE) and bool(covered > (1 - _LEAST_VISIBLE) * shown.size)


def _joined(patches: Sequence[Instance]) -> Instance:
    top, left = min(patch.top for patch in patches), min(patch.left for patch in patches)
    bottom, right = (max(patch.box[axis].stop for patch in patches) for axis in (0, 1))
    pixels = np.zeros((bottom - top, right - left), np.bool_)
    for patch in patches:
        pixels[replace(patch, top=patch.top - top, left=patch.left - left).box] |= patch.pixels
    return Instance(patches[0].class_id, top, left, pixels)


def trimmed(instance: Instance) -> Instance:
    """The same pixels in the smallest box."""
    left, top, width, height = cv2.boundingRect(instance.pixels.view(np.uint8))
    pixels = instance.pixels[top : top + height, left : left + width].copy()
    return Instance(instance.class_id, instance.top + top, instance.left + left, pixels)
