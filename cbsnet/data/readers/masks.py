"""Photos with masks: an image or a MATLAB map for each photo, in VOC's layout or any other."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from cbsnet.data.classes import Numbering, class_key
from cbsnet.data.images import BadFile
from cbsnet.data.readers import naming
from cbsnet.data.readers.drawing import LAYERS, trimmed
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.legends import Legends
from cbsnet.data.readers.mask_files import Scan, read_pixels, scan_mask
from cbsnet.data.readers.mask_values import Meanings
from cbsnet.data.readers.reading import Labelled, PhotoFile, Reading, Settings, parsing
from cbsnet.data.sample import BACKGROUND, DEFAULT_CLASSES, IGNORE, Instance, Mask, connected_instances


@dataclass(frozen=True, slots=True)
class Raster:
    file: Path
    scan: Scan
    value_labels: tuple[str, ...]  # for each value of the scan
    object_map: Path | None

    @property
    def size(self) -> tuple[int, int]:
        return self.scan.size

    @property
    def labels(self) -> set[str]:
        return set(self.value_labels)

    def mask(self, numbering: Numbering) -> Mask:
        pixels, mask = read_pixels(self.file, self.scan.threshold), np.zeros(self.size, np.uint8)
        if pixels.shape[:2] != self.size:
            raise BadFile(self.file, "the mask has changed since the set was opened")
        for value, label in zip(self.scan.values, self.value_labels, strict=True):
            if number := numbering.numbers[label]:
                mask |= np.bitwise_and(cv2.inRange(pixels, value.stored, value.stored), number)
        return mask

    def instances(self, numbering: Numbering) -> list[Instance]:
        mask = self.mask(numbering)
        if self.object_map is None:
            return connected_instances(mask)
        objects, instances = read_pixels(self.object_map), []
        marked = (mask > 0) & (mask < IGNORE)
        for number, *value in np.unique(np.column_stack([mask[marked], objects[marked]]), axis=0).tolist():
            pixels = (mask == number) & (cv2.inRange(objects, tuple(value), tuple(value)) > 0)
            instances.append(trimmed(Instance(number, 0, 0, pixels)))
        return instances

    def pixel_counts(self, numbering: Numbering) -> Mapping[int, int]:
        counts: Counter[int] = Counter()
        for count, label in zip(self.scan.counts, self.value_labels, strict=True):
            if number := numbering.numbers[label]:
                counts[number] += count
        return counts


@dataclass(frozen=True, slots=True)
class Stack:
    """A mask for each class, the topmost last."""

    rasters: tuple[Raster, ...]

    @property
    def size(self) -> tuple[int, int]:
        return self.rasters[0].size

    @property
    def labels(self) -> set[str]:
        return {label for raster in self.rasters for label in raster.labels}

    def mask(self, numbering: Numbering) -> Mask:
        mask = np.zeros(self.size, np.uint8)
        for layer in (raster.mask(numbering) for raster in self.rasters):
            np.copyto(mask, layer, where=layer > 0)
        return mask

    def instances(self, numbering: Numbering) -> list[Instance]:
        return [instance for raster in self.rasters for instance in raster.instances(numbering)]

    def pixel_counts(self, numbering: Numbering) -> Mapping[int, int]:
        mask, numbers = self.mask(numbering), {numbering.numbers[label] for label in self.labels}
        return {number: int(np.count_nonzero(mask == number)) for number in numbers - {0}}


class MaskLabels:
    """What the values of a set's masks stand for, from its legends, its folders' names and convention."""

    def __init__(self, scans: Sequence[Scan], settings: Settings) -> None:
        self.meanings = Meanings(scans, settings)
        self._classes = settings.classes or DEFAULT_CLASSES
        self._legends = cache(partial(Legends, first=1))
        self._known: dict[tuple, tuple[str, ...]] = {}  # most files hold the same few values

    def of(self, file: Path, scan: Scan, folder: Folder) -> tuple[str, ...]:
        if (kind := (scan.values, scan.ground, folder.root, folder.folders(file))) not in self._known:
            of_set = _class_named((folder.root.name,))
            named = _class_named(folder.folders(file)) or (of_set if of_set in self._classes else None)
            labels = self.meanings.labels(scan.values, self._legends(folder).of(file), named)
            self.meanings.check_ground(scan, labels)
            self._known[kind] = tuple(labels)
        return self._known[kind]


def read_masks(folder: Folder, settings: Settings) -> Reading:
    is_voc = any(mask.parent.name.lower().startswith("segmentationclass") for mask in folder.masks[:1])
    reading = Reading(folder, "VOC" if is_voc else "photos with masks")
    scanned = _scan_files(reading)
    labels = MaskLabels([scan for _, _, scan in scanned], settings)
    by_photo: dict[PhotoFile, list[Raster]] = defaultdict(list)
    for file, photo, scan in scanned:
        with reading.noting_errors(), parsing(file):
            by_photo[photo].append(
                Raster(file, scan, labels.of(file, scan, folder), _object_map(file, scan, folder))
            )
    for photo, rasters in by_photo.items():
        stack = _stacked(rasters, folder) if len(rasters) > 1 else None
        found = [Labelled(raster.file, photo, raster) for raster in rasters]
        reading.found += [replace(found[0], marks=stack)] if stack else found
    if labels.meanings.assumed:
        assumed = ", ".join(f"{value} = {name}" for value, name in sorted(labels.meanings.assumed.items()))
        reading.warn(folder.root, f"nothing names the values in the masks; read as {assumed}")
    return reading


def _stacked(rasters: Sequence[Raster], folder: Folder) -> Stack | None:
    """The masks of one photo as one, if each shows only the class of its folder, as in `masks/crack`."""
    by_class = {}
    for raster in rasters:
        name = _class_named(folder.folders(raster.file))
        if name and raster.labels <= {name, BACKGROUND} and raster.size == rasters[0].size:
            by_class[name] = raster
    if len(by_class) < len(rasters):
        return None
    return Stack(tuple(by_class[name] for name in sorted(by_class, key=lambda name: LAYERS.get(name, 0))))


def _scan_files(reading: Reading) -> list[tuple[Path, PhotoFile, Scan]]:
    scanned = []
    for file in (*reading.folder.masks, *reading.folder.files(".mat")):
        with reading.noting_errors():
            if path := reading.folder.photo_for(file):
                reading.claimed.add(path)
                scan = scan_mask(file)
                scanned.append((file, reading.claim(path), scan))
            else:
                reading.warn_of_no_photo(file)
    return scanned


def _object_map(file: Path, scan: Scan, folder: Folder) -> Path | None:
    path = folder.object_map_for(file)
    if path and read_pixels(path).shape[:2] != scan.size:
        raise BadFile(path, "is not of the same size as its class mask")
    return path


def _class_named(folders: tuple[str, ...]) -> str | None:
    """The defect that two-valued masks show: that of the nearest folder to name any, as `spalling/masks`."""
    each = ({*map(class_key, naming.words(folder))} & {*DEFAULT_CLASSES[1:]} for folder in reversed(folders))
    named = next(filter(None, each), set[str]())
    return named.pop() if len(named) == 1 else None
