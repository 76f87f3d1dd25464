"""What every source of labelled photos gives to the rest of the framework."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Photo = NDArray[np.uint8]  # height × width × RGB, upright
Mask = NDArray[np.uint8]  # height × width class numbers
Part = Literal["train", "val", "test"]

PARTS: tuple[Part, ...] = ("train", "val", "test")
BACKGROUND = "background"
DEFAULT_CLASSES = (BACKGROUND, "crack", "spalling", "rebar")
IGNORE = 255  # the class number of pixels that are neither taught nor scored


@dataclass(frozen=True)
class Instance:
    """One defect, kept as the pixels of its bounding box so that hundreds fit in memory."""

    class_id: int
    top: int
    left: int
    pixels: NDArray[np.bool_]

    @property
    def box(self) -> tuple[slice, slice]:
        height, width = self.pixels.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)


def short_hash(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def connected_instances(mask: Mask) -> list[Instance]:
    """Each 8-connected region of one class as an instance."""
    instances = []
    for class_id in np.flatnonzero(np.bincount(mask[mask > 0], minlength=IGNORE)[:IGNORE]):
        _, regions, boxes, _ = cv2.connectedComponentsWithStats((mask == class_id).view(np.uint8))
        for region, (left, top, width, height, _) in enumerate(boxes[1:].tolist(), start=1):
            pixels = regions[top : top + height, left : left + width] == region
            instances.append(Instance(int(class_id), top, left, pixels))
    return instances


def long_regions(pixels: NDArray[np.bool_], shortest: int) -> NDArray[np.bool_]:
    """The 8-connected regions that are at least `shortest` pixels across their box."""
    _, regions, boxes, _ = cv2.connectedComponentsWithStats(pixels.view(np.uint8))
    is_long = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) >= shortest
    return pixels & is_long[np.asarray(regions, np.int32)]


@dataclass(frozen=True, kw_only=True)
class Sample(ABC):
    """A labelled photo. It is small and picklable: pixels are read or drawn on each call."""

    name: str  # unique in its set
    source: str  # shared by the crops and copies of one photo, which must stay in one part
    size: tuple[int, int]  # upright height and width
    present: frozenset[int]  # the defect classes that it shows
    part: Part | None = None  # where the set's own split puts it
    unlabelled: frozenset[int] = frozenset()  # classes of a run that its own set does not mark

    @abstractmethod
    def photo(self) -> Photo: ...

    @abstractmethod
    def mask(self) -> Mask: ...

    def instances(self) -> list[Instance]:
        return connected_instances(self.mask())

    def fingerprint(self) -> str:
        """Tells this photo from others, whatever it is called and wherever it lies."""
        return short_hash(self.photo().tobytes())

    def labels_fingerprint(self) -> str:
        """Changes when the labels are edited."""
        return short_hash(self.mask().tobytes())


@dataclass(frozen=True, kw_only=True)
class Derived(Sample):
    """Another view of a sample, which is still known by the files of the original."""

    original: Sample

    @classmethod
    def of(cls, original: Sample, **changes: Any) -> Self:
        kept = {field.name: getattr(original, field.name) for field in fields(Sample)}
        return cls(original=original, **kept | changes)

    def photo(self) -> Photo:
        return self.original.photo()

    def fingerprint(self) -> str:
        return self.original.fingerprint()

    def labels_fingerprint(self) -> str:
        return self.original.labels_fingerprint()


@dataclass(frozen=True)
class Problem:
    """Something wrong with a file. An error stops training; a warning says what was left out."""

    file: str
    cause: str
    severity: Literal["error", "warning"] = "error"


@dataclass(frozen=True, kw_only=True)
class LabelledSet:
    name: str
    format: str  # as shown to the user, such as "Labelme"
    classes: tuple[str, ...]  # by class number, background first
    labelled: frozenset[str]  # the defect classes that its makers marked; others may hide in its background
    samples: Sequence[Sample]
    problems: Sequence[Problem] = ()
    synthetic: bool = False

    @property
    def defect_free(self) -> bool:
        return not any(sample.present for sample in self.samples)
