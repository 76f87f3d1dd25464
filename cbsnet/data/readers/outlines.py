"""The checks that the readers of shapes have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbsnet.data.readers.drawing import Drawing
from cbsnet.data.readers.reading import Labelled, PhotoFile, Reading
from cbsnet.data.readers.shapes import Figure, Points, Shape, bounds_of
from cbsnet.data.sample import Part


@dataclass(frozen=True)
class Skipped:
    """A shape that covers no pixels."""

    label: str
    cause: str


def too_short(label: str, points: Points) -> Skipped:
    return Skipped(label, f"is a polygon of {len(points)} point{'s' * (len(points) != 1)}")


def polygon(label: str, points: Points, group: int | str | None = None) -> Shape | Skipped:
    if len(points) < 3:
        return too_short(label, points)
    corners = np.trunc(points).astype(np.float32)
    return Figure(label=label, group=group, kind="polygon", points=corners, bounds=bounds_of(corners))


def add_drawing(
    reading: Reading,
    label_file: Path,
    photo: PhotoFile,
    size: tuple[int, int],
    shapes: Iterable[tuple[str, Shape | Skipped]],
    part: Part | None = None,
) -> None:
    """Keep the shapes that can be drawn and name the others, each by where it stands in the file."""
    kept, skipped = [], 0
    for where, shape in shapes:
        if isinstance(shape, Shape) and shape.bounds_within(size):
            kept.append(shape)
        else:
            cause = shape.cause if isinstance(shape, Skipped) else "lies outside the photo"
            reading.warn(label_file, f"{where} ({shape.label!r}) {cause}; skipped")
            skipped += 1
    if skipped and not kept:
        reading.warn(photo.path, "none of its shapes can be drawn; left out, so as not to pass for sound")
    else:
        reading.found.append(Labelled(label_file, photo, Drawing(size, tuple(kept)), part))
