"""Ribbed, rusty bars and stirrups, half buried in the floor of a spall."""

import numpy as np

from cbsnet.data.drawn.shapes import Field, blurred, log_uniform, offsets, ramp
from cbsnet.data.drawn.spalling import Spall
from cbsnet.data.drawn.stains import RUST_STAIN, run_down
from cbsnet.data.drawn.wall import REBAR

_DARK_STEEL, _FRESH_RUST = np.array([0.2, 0.18, 0.17]), np.array([0.46, 0.3, 0.21])
_RIM_COVER = 2  # pixels: a bar dives back into the concrete before it reaches the rim


def expose_rebar(spall: Spall) -> None:
    wall, rng = spall.wall, spall.wall.rng
    room = float(spall.inside.max())
    radius = max(1.3, min(room * log_uniform(rng, 0.06, 0.27), 18))
    layers = [_bars(spall, spall.angle + rng.normal(0, 0.04), radius)]
    if rng.random() < 0.45 and room > 4 * radius:
        layers.append(_bars(spall, spall.angle + np.pi / 2, max(1.2, radius * rng.uniform(0.5, 0.9))))
    _bleed_rust(spall, np.minimum(np.maximum.reduce(layers), 1), radius)

    bed = blurred(wall.relief, 2 + radius)
    steel = _DARK_STEEL + (_FRESH_RUST - _DARK_STEEL) * rng.uniform(0, 0.9) ** 1.5
    scale = wall.clouds(3 * radius, 1.5, decay=0.9)
    for level, height in enumerate(layers):
        cover = ramp(height, 0, 1)
        wall.paint(cover, steel, 1 + 0.14 * scale)
        wall.paint(cover * ramp(wall.mottle, 0, 2.5) * rng.uniform(0.1, 0.7), _FRESH_RUST * 1.2)
        wall.paint(cover * ramp(wall.mottle, -0.3, -2.5) * rng.uniform(0, 0.6), (0.55, 0.52, 0.47))  # mortar
        wall.lift(cover * (bed + height * (0.8 + 0.3 * level) + 0.4 * scale - wall.relief))
        wall.mask[cover >= 0.5] = REBAR


def _bars(spall: Spall, angle: float, radius: float) -> Field:
    """How far a row of parallel bars stands out of the floor; one runs through the spall's middle."""
    wall, rng = spall.wall, spall.wall.rng
    middle = np.array(np.unravel_index(spall.inside.argmax(), wall.shape)[::-1], float)
    along = offsets(wall.shape, middle, angle)
    across = offsets(wall.shape, middle, angle + np.pi / 2) + along**2 * rng.normal(0, 0.06 / wall.size)
    spacing = radius * rng.uniform(8, 22)
    across -= spacing * np.rint(across / spacing)
    across += wall.mottle * radius * rng.uniform(0.02, 0.1)  # rust eats the edges
    ribs = ramp(np.sin((along + 0.6 * across) * (2 * np.pi / max(4, radius * rng.uniform(1, 1.5)))), 0, 1)
    girth = radius * (1 + ribs * rng.uniform(0, 0.16))
    bulge = np.sqrt(np.maximum(girth**2 - across**2, 0))
    mortar = ramp(wall.clouds(10 * radius, 3, decay=0.6) - rng.uniform(0.2, 2), 0, 0.8)
    buried = np.maximum(mortar, ramp(spall.inside, _RIM_COVER + radius * rng.uniform(0.5, 2.5), _RIM_COVER))
    return np.maximum(bulge - 1.2 * radius * buried, 0)


def _bleed_rust(spall: Spall, bars: Field, radius: float) -> None:
    wall, rng = spall.wall, spall.wall.rng
    near = blurred(bars, radius * rng.uniform(0.8, 2.2))
    halo = np.clip(near * (1.6 + 0.7 * wall.clouds(6 * radius, 3)), 0, 1)
    streaks = run_down(wall, halo) * rng.uniform(0, 1)
    wall.stain(np.maximum(halo, streaks) * rng.uniform(0.2, 1), RUST_STAIN)
    wall.stain(np.minimum(2 * blurred(bars, 0.5 + radius / 3), 1) * rng.uniform(0.1, 0.5))  # the gap behind
