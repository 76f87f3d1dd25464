"""Man-made lines and things that a model could take for defects. None of them is labelled."""

import cv2
import numpy as np
from numpy.random import Generator

from cbsnet.data.drawn.shapes import (
    Field,
    Points,
    as_field,
    blurred,
    heading,
    log_uniform,
    offsets,
    ramp,
    resized,
    stroked,
)
from cbsnet.data.drawn.wall import Wall

_INKS = [
    (0.1, 0.1, 0.11),
    (0.25, 0.25, 0.26),
    (0.7, 0.14, 0.13),
    (0.15, 0.27, 0.6),
    (0.9, 0.9, 0.88),
    (0.85, 0.7, 0.2),
]
_SHEATHS = [(0.08, 0.08, 0.09), (0.15, 0.15, 0.16), (0.45, 0.46, 0.47), (0.8, 0.8, 0.77)]
_BACKDROPS = [(0.75, 0.83, 0.93), (0.92, 0.93, 0.94), (0.27, 0.33, 0.2), (0.1, 0.1, 0.1), (0.36, 0.31, 0.24)]


def _smooth(corners: Points) -> Points:
    return resized(corners, (16 * len(corners), 2))


def _scribble(rng: Generator, start: Points, step: float) -> Points:
    return _smooth(start + rng.normal(0, step, (rng.integers(3, 9), 2)).cumsum(axis=0))


def joint(wall: Wall) -> None:
    """A straight groove, as dark as a crack."""
    rng = wall.rng
    half_width = log_uniform(rng, 0.5, 1 + wall.size / 80)
    across = offsets(wall.shape, wall.anywhere(0.05), wall.level_or_plumb() + rng.normal(0, 0.02))
    distance = np.abs(across + wall.mottle * rng.uniform(0, 0.3))
    groove = ramp(distance, half_width + 0.7, half_width - 0.7)
    dirt = ramp(distance, 4 * half_width + 6, 0) * ramp(wall.mottle, -2, 2) * rng.uniform(0, 0.2)
    wall.stain(groove * rng.uniform(0.1, 0.6) + dirt + ramp(across, 0, 1) * rng.normal(0, 0.05))
    wall.lift(groove * -min(half_width, 3))


def graffiti(wall: Wall) -> None:
    rng, width = wall.rng, max(2, int(wall.size * log_uniform(wall.rng, 0.006, 0.03)))
    start = wall.anywhere(0.1)
    lines = [_scribble(rng, start, wall.size * rng.uniform(0.05, 0.14)) for _ in range(rng.integers(1, 4))]
    patch, corner = wall.around(np.concatenate(lines), 3 * width)
    spray = blurred(
        stroked(patch.shape, [line - corner for line in lines], width), width * rng.uniform(0.15, 0.5)
    )
    patch.paint(spray * ramp(patch.mottle, -4, 1) * rng.uniform(0.4, 0.95), rng.choice(_INKS))


def pen_marks(wall: Wall) -> None:
    """An inspector's ruled line, flourish and figure."""
    rng, start = wall.rng, wall.anywhere(0.1)
    ruled = np.array(
        [start, start + heading(wall.level_or_plumb()) * wall.size * log_uniform(rng, 0.05, 0.6)]
    )
    width = int(rng.integers(1, 3))
    ink = stroked(
        wall.shape, [ruled, _scribble(rng, wall.anywhere(), wall.size / 16)][: rng.integers(1, 3)], width
    )
    figure, at = f"{rng.uniform(0, 9):.{rng.integers(1, 3)}f}", (start - 6).astype(int).tolist()
    text = np.zeros(wall.shape, np.uint8)
    cv2.putText(
        text, figure, at, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, rng.uniform(0.6, 1.8), 255, width, cv2.LINE_AA
    )
    ink = np.maximum(ink, as_field(text))
    wall.paint(ink * ramp(wall.mottle, -2.5, 1) * rng.uniform(0.4, 0.9), rng.choice(_INKS))


def scratches(wall: Wall) -> None:
    """Scuffs and trowel marks: thin like hairlines, but smooth and mostly pale."""
    rng, angle = wall.rng, wall.rng.uniform(0, np.pi)
    lines = []
    for _ in range(rng.integers(2, 14)):
        steps = heading(angle + rng.normal(0, 0.3, 4).cumsum()) * wall.size * log_uniform(rng, 0.01, 0.09)
        lines.append(_smooth(wall.anywhere() + steps.cumsum(axis=0)))
    marks = stroked(wall.shape, lines, 1) * ramp(wall.mottle, -1.5, 1.5)
    wall.stain(marks * rng.uniform(-0.35, 0.18))


def _hide(wall: Wall, cover: Field, height: Field | float) -> None:
    """What is hidden loses its relief and its label."""
    wall.lift(cover * (height - wall.relief))
    wall.mask[cover >= 0.5] = 0


def cable(wall: Wall) -> None:
    rng, angle = wall.rng, wall.level_or_plumb() + wall.rng.normal(0, 0.2)
    width = int(log_uniform(rng, 1.5, 2 + wall.size / 45))
    fixings = wall.anywhere(0.1) + np.linspace(-1.5, 1.5, 7)[:, None] * heading(angle) * wall.size
    cover = stroked(
        wall.shape, [_smooth(fixings + rng.normal(0, wall.size * rng.uniform(0, 0.05), (7, 2)))], width
    )
    wall.paint(cover, rng.choice(_SHEATHS))
    _hide(wall, cover, blurred(cover, 0.3 + width / 4) * width + 1)


def backdrop(wall: Wall) -> None:
    """The edge of the member, with sky, trees or darkness out of focus beyond it."""
    rng, angle = wall.rng, wall.level_or_plumb()
    edge = wall.size * (0.5 + heading(angle) * rng.uniform(0.25, 0.42))
    cover = ramp(offsets(wall.shape, edge, angle) + 0.4 * wall.mottle, -1, 1)
    colour = rng.choice(_BACKDROPS)
    wall.paint(cover, colour, np.exp(wall.clouds(wall.size / 5, 7) * 0.35 * float(1 - colour.max())))
    _hide(wall, cover, 0)
