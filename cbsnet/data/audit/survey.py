"""The slow part of an audit, which decodes every photo."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from cbsnet.data.audit.duplicates import DETAIL_SIDE, SIDE, Thumbnails, find_duplicates
from cbsnet.data.audit.placement import stands_out
from cbsnet.data.audit.sheet import spread
from cbsnet.data.audit.widths import widths_and_lengths
from cbsnet.data.images import BadFile, decode_photo, orientation, turned
from cbsnet.data.readers.file_sample import FileSample
from cbsnet.data.sample import PARTS, LabelledSet, Problem

_CRACK_PHOTOS = 150  # the widths and places of cracks are looked at in so many at most
_CRACK_SIDE = 512  # pixels; larger photos are shrunk for that
_MOST_CRACK = 0.75  # of a photo; more suggests a mask with black and white swapped


@dataclass
class Audit:
    usable: list[FileSample] = field(default_factory=list)
    pixels: Counter[int] = field(default_factory=Counter)  # by class number
    problems: list[Problem] = field(default_factory=list)  # those found on opening the set included
    crack_widths: tuple[float, ...] = ()  # the 5th, 50th and 95th percentile, by length of crack
    width_photos: int = 0


def audit_set(dataset: LabelledSet, advance: Callable[[], None] = lambda: None) -> Audit:
    """Audit a set that was opened from files. `advance` is called after each photo."""
    audit = Audit(problems=list(dataset.problems))
    crack = dataset.classes.index("crack") if "crack" in dataset.classes else -1
    samples = [sample for sample in dataset.samples if isinstance(sample, FileSample)]
    thumbnails = np.empty((len(samples), SIDE, SIDE), np.uint8)
    for sample in sorted(samples, key=lambda sample: PARTS.index(sample.part or "train")):
        try:
            thumbnails[len(audit.usable)] = _grey(sample, (SIDE, SIDE))
        except BadFile as error:
            audit.problems.append(Problem(sample.file, error.cause))
        else:
            audit.usable.append(sample)
            _count_pixels(sample, crack, audit)
        advance()
    audit.problems += _repeats(audit.usable, thumbnails[: len(audit.usable)])
    _look_at_cracks([sample for sample in audit.usable if crack in sample.present], crack, audit)
    return audit


def _grey(sample: FileSample, size: tuple[int, int]) -> np.ndarray:
    """The upright photo at a width and height. A JPEG is decoded small, which still reads every byte."""
    with sample.photo_file.open() as image:
        image.draft("L", (min(size),) * 2)
        is_plain = image.mode in ("L", "RGB")
        pixels = turned(np.asarray(image), orientation(image)) if is_plain else decode_photo(image)
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)


def _count_pixels(sample: FileSample, crack: int, audit: Audit) -> None:
    counts, area = sample.pixel_counts(), sample.size[0] * sample.size[1]
    for number, count in (*counts.items(), (0, area - sum(counts.values()))):
        audit.pixels[number] += count
    if counts.get(crack, 0) > _MOST_CRACK * area:
        cause = "nearly all of it is marked as crack; are black and white swapped in its mask?"
        audit.problems.append(Problem(sample.file, cause, "warning"))


def _repeats(samples: Sequence[FileSample], thumbnails: Thumbnails) -> list[Problem]:
    """Copies that have one source and one part do no harm, so they are not listed."""
    parts = [sample.part or "train" for sample in samples]
    starts = [parts.index(part) for part in PARTS if part in parts]
    problems = []
    originals = find_duplicates(thumbnails, starts, lambda index: _grey(samples[index], (DETAIL_SIDE,) * 2))
    for index, earlier in originals.items():
        kind = "duplicate" if np.array_equal(thumbnails[index], thumbnails[earlier]) else "near-duplicate"
        sample, original = samples[index], samples[earlier]
        if parts[index] != parts[earlier]:
            file = f"{sample.file} ({parts[index]}) = {original.file} ({parts[earlier]})"
            problems.append(Problem(file, f"{kind} across splits, which flatters the scores", "warning"))
        elif sample.source != original.source:
            cause = f"{kind} under another name, which a drawn split may part"
            problems.append(Problem(f"{sample.file} = {original.file}", cause, "warning"))
    return problems


def _look_at_cracks(samples: Sequence[FileSample], crack: int, audit: Audit) -> None:
    chosen, sizes = spread(samples, _CRACK_PHOTOS), list[tuple[float, float]]()
    for sample in chosen:
        cracks = sample.mask() == crack
        sizes += widths_and_lengths(cracks)
        if not _lie_on_cracks(sample, cracks):
            cause = "nothing shows where its cracks are marked; do the labels belong to another photo?"
            audit.problems.append(Problem(sample.file, cause, "warning"))
    if sizes:
        widths, lengths = np.transpose(sizes)
        percentiles = np.percentile(widths, [5, 50, 95], weights=lengths, method="inverted_cdf")
        audit.crack_widths, audit.width_photos = tuple(percentiles.tolist()), len(chosen)


def _lie_on_cracks(sample: FileSample, cracks: np.ndarray) -> bool:
    step = max(max(sample.size) // _CRACK_SIDE, 1)
    height, width = (-(-side // step) for side in sample.size)
    small = cv2.resize(cracks.view(np.uint8) * np.uint8(255), (width, height), interpolation=cv2.INTER_AREA)
    return stands_out(_grey(sample, (width, height)), (small > 0).view(np.uint8))
