"""Spalls: craters of broken concrete, with rough floors and exposed aggregate."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cbsnet.data.drawn.shapes import Field, Points, blurred, filled, heading, jagged, log_uniform, lumps, ramp
from cbsnet.data.drawn.surface import concrete_colour, scatter_stones
from cbsnet.data.drawn.wall import SPALLING, Wall


@dataclass(frozen=True)
class Spall:
    wall: Wall  # the part that holds it, with room below for rust to run
    inside: Field  # distance from the rim in pixels, 0 outside
    angle: float  # of its long side


def draw_spall(wall: Wall, half_length: float, half_width: float, angle: float) -> Spall:
    outlines = _outlines(wall, half_length, half_width, angle)
    extent = np.concatenate(outlines)
    patch, corner = wall.around(np.vstack([extent, extent.max(axis=0) + np.array([0, half_length / 2])]), 8)
    broken = (filled(patch.shape, [outline - corner for outline in outlines]) > 0.5) & (patch.mask == 0)
    inside = np.minimum(cv2.distanceTransform(broken.view(np.uint8), cv2.DIST_L2, 5), half_length)
    opacity = blurred(broken.astype(np.float32), 0.5)

    floor = _fracture_face(patch, half_width)
    patch.colour[:] += opacity * (floor.colour - patch.colour)
    patch.relief[:] *= 1 - opacity
    patch.lift(opacity * floor.relief * ramp(inside, -2, 4) - _depth(patch, inside, half_width))
    patch.stain(
        opacity * ramp(inside, 3 + half_width / 20, 0) * ramp(patch.clouds(half_width, 5), -0.7, 2) * 0.5
    )
    patch.mask[broken] = SPALLING
    return Spall(patch, inside, angle)


def _outlines(wall: Wall, half_length: float, half_width: float, angle: float) -> list[Points]:
    """A main flake, and smaller ones that broke off its rim."""
    rng = wall.rng
    axes = np.array([heading(angle) * half_length, heading(angle + np.pi / 2) * half_width])
    main = (
        wall.anywhere(0.2) + lumps(rng, np.zeros((1, 2)), np.array([1.2]), int(rng.integers(6, 11)))[0] @ axes
    )
    count = rng.poisson(1.5)
    flakes = lumps(rng, rng.choice(main, count), half_width * rng.uniform(0.2, 0.7, count))
    roughness = rng.uniform(0.08, 0.2)
    return [jagged(rng, np.vstack([flake, flake[0]]), roughness) for flake in (main, *flakes)]


def _depth(patch: Wall, inside: Field, half_width: float) -> Field:
    """The rim drops sheer in some places and feathers out in others."""
    deepest = min(half_width, 80) * log_uniform(patch.rng, 0.09, 0.45) + 1
    run = deepest * np.exp(0.9 * patch.clouds(1.5 * half_width, 6, decay=0.6)) * patch.rng.uniform(0.3, 1.2)
    return deepest * inside / (inside + run)


def _fracture_face(patch: Wall, half_width: float) -> Wall:
    """The inside of the concrete, as if the whole of `patch` had broken away."""
    rng = patch.rng
    stone = log_uniform(rng, 2.5, max(4, min(half_width / 6, 14)))
    skin = patch.colour[:, ::4, ::4].mean(axis=(1, 2))
    mortar = 0.65 * skin + 0.35 * concrete_colour(rng, 0.6)
    mortar *= rng.uniform(0.8, 1.25) * (1 + rng.uniform(0, 0.06) * np.array([1, 0, -1.4]))
    tone = 1 + rng.uniform(0.06, 0.14) * patch.clouds(half_width, 2, decay=0.9) + 0.04 * patch.grain(0.6)
    face = replace(patch, colour=tone * mortar.astype(np.float32)[:, None, None], relief=_crags(patch, stone))
    face.stain(patch.clouds(half_width, 6), 1 + rng.uniform(0, 0.02) * np.array([0.6, 0, -1.4]))
    scatter_stones(face, stone, rng.uniform(0.08, 0.45), rng.uniform(0.5, 1))
    return face


def _crags(patch: Wall, stone: float) -> Field:
    """Relief with the creases and ledges of a fracture, which smooth noise lacks."""
    rng = patch.rng
    creases = np.abs(patch.clouds(5 * stone, 3, decay=0.5))
    layers = patch.clouds(10 * stone, 3, decay=0.55) * rng.uniform(0.6, 1.5)
    ledges = blurred(np.floor(layers) - 0.6 * layers, 1 + stone / 6)  # any sharper, and they pass for cracks
    coarse = stone * (creases * rng.uniform(-0.5, 0.7) + ledges * rng.uniform(0, 0.6))
    fine = patch.clouds(10, 1.5, decay=0.65) * log_uniform(rng, 0.45, 1.3)
    return (coarse + fine) * (0.45 + ramp(patch.clouds(20 * stone, 4 * stone), -1.5, 1.5))
