"""Sound concrete: its colour, grain, aggregate, air voids, formwork marks and paint."""

import cv2
import numpy as np
from numpy.random import Generator

from cbsnet.data.drawn.shapes import (
    SUBPIXEL_BITS,
    Field,
    blurred,
    filled,
    fixed_point,
    heading,
    log_uniform,
    lumps,
    offsets,
    ramp,
)
from cbsnet.data.drawn.wall import Wall

_WARM, _GREEN = np.array([0.8, 0.1, -1.2]), np.array([-0.5, 0.6, -0.5])
_PAINTS = [
    (0.86, 0.86, 0.84),
    (0.84, 0.80, 0.68),
    (0.55, 0.52, 0.41),
    (0.62, 0.69, 0.73),
    (0.76, 0.66, 0.58),
    (0.72, 0.73, 0.72),
    (0.6, 0.63, 0.59),
]
_MOST_STONES = 0.006  # per pixel: each is drawn by a call of its own


def concrete_colour(rng: Generator, brightness: float) -> Field:
    return brightness * (1 + rng.normal(0.03, 0.03) * _WARM + rng.normal(0, 0.009) * _GREEN)


def cast_concrete(wall: Wall) -> None:
    rng = wall.rng
    tone = 1 + log_uniform(rng, 0.015, 0.07) * wall.clouds(wall.size / 2, 6, decay=rng.uniform(0.6, 0.9))
    tone += log_uniform(rng, 0.012, 0.045) * wall.mottle
    sand = wall.grain(log_uniform(rng, 0.5, 1.2))
    specks = sand - np.clip(sand, -rng.uniform(1.5, 2.6), rng.uniform(1.7, 3))  # the odd dark or bright grain
    tone += log_uniform(rng, 0.01, 0.05) * sand + rng.uniform(0, 0.3) * specks
    wall.colour[:] = tone * concrete_colour(rng, rng.uniform(0.42, 0.76)).astype(np.float32)[:, None, None]
    wall.stain(wall.clouds(wall.size / 2, 12), 1 + rng.uniform(0.003, 0.016) * _WARM)
    worn = ramp(wall.clouds(wall.size / 3, 16), -2, 1.5)
    finest = log_uniform(rng, 1.5, 4)
    wall.lift(wall.clouds(4 * finest, finest, decay=0.75) * worn * finest * log_uniform(rng, 0.04, 0.3))


def scatter_stones(wall: Wall, radius: float, share: float, showing: Field | float) -> None:
    """Turn about `share` of the wall into aggregate, smoother than the mortar around it."""
    rng = wall.rng
    count = 1 + int(wall.mask.size * min(share / radius**2, _MOST_STONES))
    radii = np.sort(radius * np.minimum(rng.lognormal(-0.4, 0.55, count), 2.5))
    outlines = fixed_point(lumps(rng, rng.random((count, 2)) * wall.shape[::-1], radii))
    kinds = np.zeros(wall.shape, np.uint8)
    for outline, kind in zip(outlines, rng.integers(1, 256, count).tolist(), strict=True):
        cv2.fillConvexPoly(kinds, outline, kind, cv2.LINE_8, SUBPIXEL_BITS)
    lightness = rng.normal(rng.uniform(-0.2, 0.1), rng.uniform(0.12, 0.3), (256, 1))
    shifts = np.clip(lightness + rng.normal(0.01, rng.uniform(0.01, 0.06), (256, 1)) * _WARM, -0.6, 0.4)
    shifts[0] = 0
    bare = showing * ramp(wall.mottle, -1.8, 0.2)  # a film of mortar hides part of each stone
    for plane, shift in zip(wall.colour, shifts.T.astype(np.float32, order="C"), strict=True):
        plane *= 1 + blurred(cv2.LUT(kinds, shift), 0.6) * bare
    heights = rng.uniform(-0.4, 1, 256).astype(np.float32)  # below 0, the socket of a lost stone
    heights[0] = 0
    wall.lift((blurred(wall.relief, radius / 2) - wall.relief) * (kinds > 0) * showing * 0.7)
    wall.lift(blurred(cv2.LUT(kinds, heights), 0.4 + radius / 6) * showing * radius * rng.uniform(0.1, 0.6))


def weathered_aggregate(wall: Wall) -> None:
    showing = ramp(wall.clouds(wall.size / 2, 16), -2.5, 0.5)
    scatter_stones(wall, log_uniform(wall.rng, 1.5, 4.5), wall.rng.uniform(0.05, 0.3), showing)


def air_voids(wall: Wall) -> None:
    rng = wall.rng
    count = 1 + int(wall.mask.size * log_uniform(rng, 5e-5, 1e-3))
    radii = np.minimum(rng.lognormal(rng.uniform(-0.9, 0.2), 0.7, count), 7)
    voids = filled(wall.shape, lumps(rng, rng.random((count, 2)) * wall.size, radii))
    voids *= ramp(wall.mottle, 2, -1)
    wall.stain(voids * rng.uniform(0.35, 0.75))
    wall.lift(-1.5 * voids)


def formwork_boards(wall: Wall) -> None:
    """Each board leaves its own tone, the print of its grain, and a fin of mortar at its seam."""
    rng, angle = wall.rng, wall.level_or_plumb()
    width = rng.uniform(45, 200)
    across = (offsets(wall.shape, wall.anywhere(), angle) + 0.35 * wall.mottle) / width
    board = np.floor(across)
    steps = rng.normal(0, 1, 16).astype(np.float32).take(board.astype(np.intp) & 15)
    seams = ramp(np.abs(across - board - 0.5), 0.5 - rng.uniform(1, 3) / width, 0.5)
    seams *= ramp(wall.clouds(80, 10), -1.5, 1)
    turn = cv2.getRotationMatrix2D((wall.size / 2, wall.size / 2), -np.degrees(angle), 1)
    wood = wall.clouds(12, 1.5, decay=0.9, stretch=25)
    wood = cv2.warpAffine(wood, turn, wall.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    wall.stain(
        steps * rng.uniform(0.01, 0.05) + wood * rng.uniform(0, 0.035) + seams * rng.uniform(-0.15, 0.3)
    )
    wall.lift(steps * rng.uniform(0, 0.5) + wood * rng.uniform(0, 0.2) + seams * rng.uniform(0, 1.2))


def tie_holes(wall: Wall) -> None:
    rng, first = wall.rng, wall.anywhere(0.1)
    radius, darkness = wall.size * rng.uniform(0.012, 0.04), rng.uniform(0.1, 0.8)
    spacing = heading(wall.level_or_plumb()) * wall.size * rng.uniform(0.4, 0.9)
    for centre in (first, first + spacing):
        patch, corner = wall.around(centre[None], 3 * radius)
        distance = np.hypot(*(offsets(patch.shape, centre - corner, angle) for angle in (0, np.pi / 2)))
        distance += 0.4 * patch.mottle
        hole = ramp(distance, radius + 1, radius - 1)
        patch.stain(
            0.15 * ramp(distance, 2.5 * radius, 0) + darkness * ramp(distance, 0.7 * radius, 0.5 * radius)
        )
        patch.lift(-0.5 * radius * hole)


def coat_of_paint(wall: Wall) -> None:
    rng = wall.rng
    colour = rng.choice(_PAINTS) * rng.normal(1, 0.008, 3)
    opacity = np.full(wall.shape, rng.uniform(0.6, 0.92), np.float32)
    if rng.random() < 0.3:
        opacity *= ramp(offsets(wall.shape, wall.anywhere(0.1), wall.level_or_plumb()) + wall.mottle, 0, 2)
    if rng.random() < 0.3:
        flaking = rng.uniform(1, 2)
        opacity *= ramp(wall.clouds(wall.size / 4, 4) + 0.4 * wall.mottle, flaking + 0.1, flaking)
    wall.paint(opacity, colour)
    wall.lift(0.4 * opacity)
