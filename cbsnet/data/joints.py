"""Joints drawn over a real photo: as dark and as ragged as cracks, but straight."""

import numpy as np
from numpy.random import Generator

from cbsnet.data.drawn.shapes import clouds, log_uniform, offsets, ramp
from cbsnet.data.sample import Photo

_OBLIQUE_SHARE = 0.25  # the rest are about level or plumb


def with_joints(photo: Photo, rng: Generator) -> Photo:
    """One joint, or several side by side, as between formwork boards."""
    shape = height, width = photo.shape[0], photo.shape[1]
    angle = rng.uniform(0, np.pi) if rng.random() < _OBLIQUE_SHARE else np.pi / 2 * rng.integers(2)
    across = offsets(shape, rng.uniform(0.1, 0.9, 2) * (width, height), angle + rng.normal(0, 0.02))
    if rng.random() < 0.4:
        spacing = rng.uniform(25, 130)
        across = (across + spacing / 2) % spacing - spacing / 2
    half_width = log_uniform(rng, 0.5, 4)
    chips = clouds(rng, shape, 24, 2, decay=0.85) * rng.uniform(0.05, 0.5)
    groove = ramp(np.abs(across) - half_width * (1 + chips), 0.7, -0.7)
    unfilled = ramp(clouds(rng, shape, 64, 4), -rng.uniform(0.5, 3), rng.uniform(0, 1.5))
    lip = ramp(np.abs(across - half_width - 1.5), 2, 0) * rng.uniform(0, 0.2)
    shade = 1 + (lip - groove * rng.uniform(0.2, 0.85)) * unfilled
    return (photo * shade[..., None]).clip(0, 255).astype(np.uint8)
