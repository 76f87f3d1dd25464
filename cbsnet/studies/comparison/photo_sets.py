"""The photos that every row of a study is scored on."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from cbsnet.data.sample import Instance, Mask, Photo, Sample
from cbsnet.studies.comparison.keys import key_of
from cbsnet.training.run_data import RunData, SavedSplit

_BLUR = 1.0  # σ in px
_DARKEST, _BRIGHTEST = 0.5, 1.2  # factors of the light at opposite corners or edges
_NOISE = 0.05  # σ, as a share of white
_SHEET_PHOTOS = 4


@dataclass(frozen=True)
class PhotoSet:
    name: str
    description: str
    samples: Sequence[Sample]
    synthetic: bool
    key: str
    passed_over: Sequence[Sample] = ()  # the rest of the part that `samples` were picked from

    def sheet_photos(self, kind: str) -> list[Sample]:
        """Chosen by their labels alone, so that no row is flattered. Each class gets its turn."""
        single = _of_each_kind([each for each in self.samples if len(each.present) == 1])
        several = _of_each_kind([each for each in self.samples if len(each.present) > 1])
        mixed = _of_each_kind(single + several)
        return {"single_defects": single, "several_defects": several, "sheet": mixed}[kind]


@dataclass(frozen=True, kw_only=True)
class NoisySample(Sample):
    """Blurred, unevenly lit and grainy, in a way that depends on its name alone."""

    clean: Sample

    @classmethod
    def of(cls, clean: Sample) -> "NoisySample":
        return cls(clean=clean, **{each.name: getattr(clean, each.name) for each in fields(Sample)})

    def photo(self) -> Photo:
        rng = np.random.default_rng(zlib.crc32(ascii(self.name).encode()))
        angle, (rows, columns) = rng.uniform(0, 2 * np.pi), np.indices(self.size, sparse=True)
        slope = np.sin(angle) * rows + np.cos(angle) * columns
        light = np.interp(slope, (slope.min(), slope.max()), (_DARKEST, _BRIGHTEST)).astype(np.float32)
        lit = cv2.GaussianBlur(self.clean.photo(), (0, 0), _BLUR) * light[..., None]
        grain = 255 * _NOISE * rng.standard_normal(lit.shape, np.float32)
        return (lit + grain).round().clip(0, 255).astype(np.uint8)

    def mask(self) -> Mask:
        return self.clean.mask()

    def instances(self) -> list[Instance]:
        return self.clean.instances()


def own_sets(data: RunData, split: SavedSplit, data_key: str) -> dict[str, PhotoSet]:
    test, train = data.part(split, "test"), data.part(split, "train")
    parts: dict[str, tuple[str, Sequence[Sample]]] = {
        "test": (f"test photos of {data.name}", test),
        "noisy": ("noisy copies of the test photos", list(map(NoisySample.of, test))),
        "train": ("of the training photos", evenly(train, len(test))),
    }
    key = key_of(data_key, _BLUR, _DARKEST, _BRIGHTEST, _NOISE)
    sets = {
        name: PhotoSet(name, f"{len(samples)} {what}", samples, data.synthetic, key)
        for name, (what, samples) in parts.items()
    }
    picked = {sample.name for sample in sets["train"].samples}
    rest = [sample for sample in train if sample.name not in picked]
    return sets | {"train": replace(sets["train"], passed_over=rest)}


def _of_each_kind(samples: Sequence[Sample]) -> list[Sample]:
    """The photos of a sheet. Each mix of classes gets one, however rare it is, before any gets a second."""
    by_classes = defaultdict(list)
    for sample in samples:
        by_classes[tuple(sorted(sample.present))].append(sample)
    kinds = [by_classes[classes] for classes in sorted(by_classes, key=lambda each: (len(each), each))]
    turns = [n for turn in range(_SHEET_PHOTOS) for n, kind in enumerate(kinds) if turn < len(kind)]
    return [each for n, kind in enumerate(kinds) for each in evenly(kind, turns[:_SHEET_PHOTOS].count(n))]


def evenly(samples: Sequence[Sample], most: int) -> list[Sample]:
    count = min(most, len(samples))
    return [samples[(2 * n + 1) * len(samples) // (2 * count)] for n in range(count)]


def file_stem(name: str) -> str:
    """A photo's name may hold folders, and the prefix of a set that was mixed in."""
    return re.sub(r"[/\\:]", "__", name)
