"""Composes a wall, its defects and its distractors into a photo and its mask."""

import cv2
import numpy as np

from cbsnet.data.sample import DEFAULT_CLASSES, Mask, Photo

CRACK, SPALLING, REBAR = (DEFAULT_CLASSES.index(name) for name in ("crack", "spalling", "rebar"))


def draw_scene(rng: np.random.Generator, size: int, present: frozenset[int]) -> tuple[Photo, Mask]:
    mask = np.zeros((size, size), np.uint8)
    x, y = (int(at) for at in rng.uniform(0.3, 0.7, 2) * size)
    if CRACK in present:
        path = np.stack([np.linspace(0, size, 30), y + rng.normal(0, size / 60, 30).cumsum()], axis=1)
        cv2.polylines(mask, [path.astype(np.int32)], False, CRACK, 2)
    if SPALLING in present:
        cv2.circle(mask, (x, y), size // 5, SPALLING, -1)
    if REBAR in present:
        cv2.line(mask, (x - size // 8, y), (x + size // 8, y), REBAR, size // 25)
    colours = np.array([(170, 168, 160), (50, 48, 45), (125, 115, 100), (110, 60, 35)])
    return (colours[mask] + rng.integers(-20, 20, (size, size, 1))).astype(np.uint8), mask
