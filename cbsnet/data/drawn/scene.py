"""Composes a wall, its defects and its distractors into a photo and its mask."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from cbsnet.data.drawn import distractors, stains, surface
from cbsnet.data.drawn.camera import photograph
from cbsnet.data.drawn.cracks import draw_cracks
from cbsnet.data.drawn.rebar import expose_rebar
from cbsnet.data.drawn.spalling import draw_spall
from cbsnet.data.drawn.wall import CRACK, REBAR, SPALLING, Wall
from cbsnet.data.sample import Mask, Photo

Chances = list[tuple[Callable[[Wall], None], float]]

# The chances are the same with and without defects, so that no distractor gives a class away.
_BEHIND_DEFECTS: Chances = [
    (surface.weathered_aggregate, 0.25),
    (surface.formwork_boards, 0.25),
    (surface.air_voids, 0.7),
    (stains.mortar_repair, 0.12),
    (surface.coat_of_paint, 0.22),
    (surface.tie_holes, 0.12),
    (distractors.joint, 0.22),
    (distractors.joint, 0.08),
    (stains.blotches, 0.4),
    (stains.streaks, 0.38),
    (distractors.scratches, 0.25),
    (stains.lichen, 0.15),
    (distractors.graffiti, 0.1),
    (distractors.pen_marks, 0.13),
]
# These either leave a defect in plain sight or take away its label.
_IN_FRONT_OF_DEFECTS: Chances = [
    (stains.rust_run, 0.1),
    (distractors.cable, 0.1),
    (distractors.backdrop, 0.08),
]


def draw_scene(rng: Generator, size: int, present: frozenset[int]) -> tuple[Photo, Mask]:
    """A square photo that shows just the classes in `present`, and its mask."""
    while True:  # now and then one thing hides another
        wall = _compose(rng, size, present)
        if all(np.count_nonzero(wall.mask == class_id) >= size / 4 for class_id in present):
            return photograph(wall), wall.mask


def _compose(rng: Generator, size: int, present: frozenset[int]) -> Wall:
    wall = Wall.blank(rng, size)
    surface.cast_concrete(wall)
    _add_by_chance(wall, _BEHIND_DEFECTS)
    if SPALLING in present:
        _add_spalls(wall, with_rebar=REBAR in present)
    if CRACK in present:
        draw_cracks(wall)
    _add_by_chance(wall, _IN_FRONT_OF_DEFECTS)
    return wall


def _add_by_chance(wall: Wall, chances: Chances) -> None:
    for add, chance in chances:
        if wall.rng.random() < chance:
            add(wall)


def _add_spalls(wall: Wall, with_rebar: bool) -> None:
    """A rusting bar pushes off a strip of its cover, so those spalls are long and follow the bars."""
    rng = wall.rng
    count = int(rng.choice([1, 2, 3], p=[0.7, 0.2, 0.1]))
    angle = wall.level_or_plumb() if with_rebar else rng.uniform(0, np.pi)
    for _ in range(count):
        half_length = wall.size * rng.uniform(0.16, 0.6) / count**0.7
        half_width = max(5, half_length * rng.uniform(0.2 if with_rebar else 0.45, 0.9))
        spall = draw_spall(wall, half_length, half_width, angle)
        if with_rebar:
            expose_rebar(spall)
