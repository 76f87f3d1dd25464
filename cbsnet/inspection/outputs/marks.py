"""Where the report puts its marks on pictures. Places are percentages of the picture."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbsnet.inspection.outputs import wording
from cbsnet.inspection.outputs.listing import Entry
from cbsnet.inspection.outputs.pictures import close_up_window
from cbsnet.inspection.results import PhotoFacts

_PINS_ACROSS = 24  # along a photo's longer side
_CORNERS = {"ne": (0.5, -0.5), "nw": (-0.5, -0.5), "se": (0.5, 0.5), "sw": (-0.5, 0.5)}
_LONGEST_BAR = 0.4  # of a close-up's width


@dataclass(frozen=True)
class CloseUp:
    size: tuple[int, int]  # width and height in the photo
    widest: tuple[float, float]
    box: tuple[float, ...]  # left, top, width and height
    bar: float
    bar_text: str


def pins(photo: PhotoFacts, entries: Sequence[Entry]) -> Iterator[tuple[Entry, float, float, str]]:
    """Each number points at its defect from the first corner that no worse defect's number has taken."""
    (height, width), pin = photo.size, max(photo.size) / _PINS_ACROSS
    taken = np.full((len(entries), 2), np.inf)
    for index, entry in enumerate(entries):
        x, y = _place(entry.row)
        middles = np.array([x, y]) + pin * np.array(list(_CORNERS.values()))
        room = abs(middles[:, None] - taken).max(axis=2).min(axis=1).clip(max=pin)
        inside = ((middles >= pin / 2) & (middles <= np.array([width, height]) - pin / 2)).all(axis=1)
        taken[index] = middles[best := (room + pin * inside).argmax()]
        yield entry, _percent(x, width), _percent(y, height), list(_CORNERS)[best]


def close_up(photo: PhotoFacts, row: Mapping[str, Any]) -> CloseUp:
    left, top, width, height = close_up_window(row, photo.size)
    (x, y), unit, across = _place(row), wording.unit(row), float(width)
    if photo.scale and unit == "mm":  # under perspective, the scale is that at the defect
        across *= math.dist(*photo.scale.to_surface(np.array([(x, y), (x + 1e-3, y)]))) / 1e-3
    decade = 10 ** math.floor(math.log10(longest := _LONGEST_BAR * across))
    bar = max((step * decade for step in (2, 5) if step * decade <= longest), default=decade)
    widest = _percent(x - left, width), _percent(y - top, height)
    box = (
        _percent(row["left"] - left - 0.5, width),
        _percent(row["top"] - top - 0.5, height),
        _percent(row["right"] - row["left"] + 0.5, width),
        _percent(row["bottom"] - row["top"] + 0.5, height),
    )
    return CloseUp((width, height), widest, box, round(100 * bar / across, 1), f"{bar:g} {unit}")


def _place(row: Mapping[str, Any]) -> tuple[float, float]:
    if row["max_width_x"] is None:
        return (row["left"] + row["right"]) / 2, (row["top"] + row["bottom"]) / 2
    return row["max_width_x"], row["max_width_y"]


def _percent(pixel: float, side: int) -> float:
    return round(100 * (pixel + 0.5) / side, 1)
