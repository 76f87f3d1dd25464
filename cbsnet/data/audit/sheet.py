"""One picture that shows whether labels sit on their photos."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cbsnet.data.palette import PALETTE, overlay
from cbsnet.data.sample import IGNORE, Mask, Sample
from cbsnet.files import atomic_path

AnySample = TypeVar("AnySample", bound=Sample)

_COLUMNS, _ROWS = 3, 4  # of pairs: a photo, and the same with its labels
_TILE, _LINE, _GAP = 320, 24, 8  # pixels


def spread(samples: Sequence[AnySample], count: int) -> Sequence[AnySample]:
    """At most so many, at even steps through the list."""
    count = min(count, len(samples))
    return [samples[step * len(samples) // count] for step in range(count)]


def write_sheet(path: Path, samples: Sequence[Sample], classes: Sequence[str]) -> None:
    chosen = _of_every_class(samples, _COLUMNS * _ROWS)
    shown = sorted(frozenset().union(*(sample.present for sample in chosen)))
    pairs = [_pair(sample) for sample in chosen]
    cell_width, cell_height = 2 * _TILE + _GAP, max(pair.height for pair in pairs) + _LINE
    columns, rows = min(len(chosen), _COLUMNS), -(-len(chosen) // _COLUMNS)
    top = _LINE * -(-len(shown) // (3 * columns))
    sheet = Image.new("RGB", (columns * cell_width, top + rows * cell_height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(size=15)
    for index, number in enumerate(shown):
        row, column = divmod(index, 3 * columns)
        x, y = 4 + column * cell_width // 3, 4 + row * _LINE
        pen.rectangle((x, y, x + 16, y + 16), fill=tuple(PALETTE[number].tolist()))
        pen.text((x + 22, y), f"{number} {classes[number][:20]}", "black", font)
    for index, sample in enumerate(chosen):
        row, column = divmod(index, _COLUMNS)
        x, y = column * cell_width, top + row * cell_height
        pen.text((x + 4, y + 4), sample.name[-60:], "black", font)
        sheet.paste(pairs[index], (x, y + _LINE))
    with atomic_path(path) as partial:
        sheet.save(partial, compress_level=1)


def _of_every_class(samples: Sequence[Sample], count: int) -> list[Sample]:
    numbers = sorted(frozenset().union(*(sample.present for sample in samples)))
    groups = [[sample for sample in samples if number in sample.present] for number in numbers]
    picks = [spread(group, max(1, count // len(groups))) for group in groups]
    in_turn = [sample for turn in zip_longest(*picks) for sample in turn if sample]
    return list({sample.name: sample for sample in (*in_turn, *spread(samples, count))}.values())[:count]


def _pair(sample: Sample) -> Image.Image:
    height, width = (max(1, round(side * _TILE / max(sample.size))) for side in sample.size)
    photo = np.asarray(Image.fromarray(sample.photo()).resize((width, height), reducing_gap=2))
    return Image.fromarray(np.hstack([photo, overlay(photo, _resized(sample, width, height))]))


def _resized(sample: Sample, width: int, height: int) -> Mask:
    """Every marked pixel shows, and the smallest class on top, so that hairlines do not vanish."""
    mask, small = sample.mask(), np.zeros((height, width), np.uint8)
    for number in sorted({*sample.present, IGNORE}, key=lambda number: -np.count_nonzero(mask == number)):
        marked = cv2.inRange(mask, number, number)
        small[cv2.resize(marked, (width, height), interpolation=cv2.INTER_AREA) > 0] = number
    return small
