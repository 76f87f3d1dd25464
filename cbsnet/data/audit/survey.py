"""The slow part of an audit, which decodes every photo."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image

from cbsnet.data.audit.duplicates import SIDE, Thumbnails, find_duplicates
from cbsnet.data.audit.sheet import spread
from cbsnet.data.audit.widths import widths_and_lengths
from cbsnet.data.images import BadFile, decode_photo
from cbsnet.data.readers.file_sample import FileSample
from cbsnet.data.sample import PARTS, LabelledSet, Problem

_WIDTH_PHOTOS = 100  # crack widths are taken from so many at most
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
            thumbnails[len(audit.usable)] = _thumbnail(sample)
        except BadFile as error:
            audit.problems.append(Problem(sample.file, error.cause))
        else:
            audit.usable.append(sample)
            _count_pixels(sample, crack, audit)
        advance()
    audit.problems += _repeats(audit.usable, thumbnails[: len(audit.usable)])
    _measure_cracks([sample for sample in audit.usable if crack in sample.present], crack, audit)
    return audit


def _thumbnail(sample: FileSample) -> np.ndarray:
    """A JPEG is decoded at an eighth of its size, which still reads every byte of it."""
    with sample.photo_file.open() as image:
        image.draft("L", (SIDE, SIDE))
        plain = image if image.mode in ("L", "RGB") else Image.fromarray(decode_photo(image))
        small = cv2.resize(np.asarray(plain), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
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
    for index, earlier in find_duplicates(thumbnails, starts).items():
        kind = "duplicate" if np.array_equal(thumbnails[index], thumbnails[earlier]) else "near-duplicate"
        sample, original = samples[index], samples[earlier]
        if parts[index] != parts[earlier]:
            file = f"{sample.file} ({parts[index]}) = {original.file} ({parts[earlier]})"
            problems.append(Problem(file, f"{kind} across splits, which flatters the scores", "warning"))
        elif sample.source != original.source:
            cause = f"{kind} under another name, which a drawn split may part"
            problems.append(Problem(f"{sample.file} = {original.file}", cause, "warning"))
    return problems


def _measure_cracks(samples: Sequence[FileSample], crack: int, audit: Audit) -> None:
    chosen = spread(samples, _WIDTH_PHOTOS)
    if sizes := [size for sample in chosen for size in widths_and_lengths(sample.mask() == crack)]:
        widths, lengths = np.transpose(sizes)
        percentiles = np.percentile(widths, [5, 50, 95], weights=lengths, method="inverted_cdf")
        audit.crack_widths, audit.width_photos = tuple(percentiles.tolist()), len(chosen)
