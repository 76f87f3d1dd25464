"""What water and weather leave on sound concrete. None of it is labelled."""

import cv2
import numpy as np

from cbsnet.data.drawn.shapes import Field, blurred, filled, jagged, log_uniform, lumps, ramp
from cbsnet.data.drawn.surface import concrete_colour
from cbsnet.data.drawn.wall import Wall

LIME = (0.88, 0.87, 0.83)
RUST_STAIN = (0.84, 0.6, 0.42)
_GRIME = [
    (0.4, 0.4, 0.4),
    (0.3, 0.29, 0.27),
    (0.55, 0.48, 0.38),
    (0.52, 0.55, 0.43),
    (0.6, 0.6, 0.61),
    (0.82, 0.68, 0.52),
]


def run_down(wall: Wall, source: Field) -> Field:
    """The streaks that water leaves below `source`, fading before the bottom of `wall`."""
    length = max(2, int(wall.shape[0] * wall.rng.uniform(0.08, 0.2)))
    for _ in range(2):
        source = cv2.blur(source, (1, length), anchor=(0, length - 1), borderType=cv2.BORDER_CONSTANT)
    rivulets = ramp(wall.clouds(20, 2, decay=0.8, stretch=25), -1, 1.5)
    return (
        np.minimum(2.5 * source * rivulets, 1)
        * np.linspace(4, 0, wall.shape[0], dtype=np.float32).clip(0, 1)[:, None]
    )


def _soil(wall: Wall, amount: Field) -> None:
    if wall.rng.random() < 0.2:
        wall.paint(amount * wall.rng.uniform(0.25, 0.7), LIME)
    else:
        wall.stain(amount * wall.rng.uniform(0.2, 0.9), wall.rng.choice(_GRIME))


def blotches(wall: Wall) -> None:
    rng = wall.rng
    wetness = wall.clouds(wall.size * rng.uniform(0.2, 0.7), 6, rng.uniform(0.5, 0.75), rng.uniform(0.7, 2.5))
    start = rng.uniform(-0.3, 1)
    _soil(wall, ramp(wetness + wall.mottle * rng.uniform(0.05, 0.4), start, start + log_uniform(rng, 0.5, 4)))


def streaks(wall: Wall) -> None:
    rng = wall.rng
    rivulets = wall.clouds(log_uniform(rng, 20, 120), 2.5, rng.uniform(0.6, 0.85), log_uniform(rng, 8, 40))
    fading = np.linspace(0.3, -rng.uniform(0.3, 2), wall.shape[0], dtype=np.float32)[:, None]
    _soil(wall, ramp(rivulets + fading + 0.35 * wall.mottle, -0.3, rng.uniform(0.5, 2.5)))


def lichen(wall: Wall) -> None:
    colonies = wall.clouds(wall.size / 2, 20) + wall.clouds(log_uniform(wall.rng, 4, 14), 2, decay=0.8)
    _soil(wall, ramp(colonies, 1.5, 2.6))


def rust_run(wall: Wall) -> None:
    """Rust that bleeds from hidden steel, so that its colour alone does not mean rebar."""
    source, radius = wall.anywhere(0.1), wall.size * log_uniform(wall.rng, 0.01, 0.05)
    patch, corner = wall.around(np.array([source, source + np.array([0, 16 * radius])]), 4 * radius)
    spot = blurred(
        filled(patch.shape, lumps(wall.rng, (source - corner)[None], np.array([radius]))), radius / 2
    )
    patch.stain(np.maximum(spot * ramp(patch.mottle, -3, 1), run_down(patch, spot)), RUST_STAIN)
    patch.stain(spot**2 * wall.rng.uniform(0, 0.9), RUST_STAIN)


def mortar_repair(wall: Wall) -> None:
    """It has the outline of a spall, but it is flush and smooth."""
    rng = wall.rng
    corners = lumps(
        rng, wall.anywhere()[None], rng.uniform(0.1, 0.35, 1) * wall.size, int(rng.integers(4, 9))
    )[0]
    outline = jagged(rng, np.vstack([corners, corners[0]]), rng.uniform(0.01, 0.1))
    patch, corner = wall.around(outline, 12)
    mortar = blurred(filled(patch.shape, [outline - corner]), log_uniform(rng, 0.7, 4))
    colour = patch.colour.mean(axis=(1, 2)) * concrete_colour(rng, rng.uniform(0.78, 1.15))
    patch.paint(mortar * rng.uniform(0.5, 0.85), colour, 1 + 0.06 * patch.clouds(40, 1.5, decay=0.95))
    patch.lift(mortar * (0.5 - 0.7 * patch.relief))
