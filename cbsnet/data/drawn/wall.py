"""The piece of concrete that is being drawn."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from cbsnet.data.drawn.shapes import Field, Points, Shape, clouds, white_noise
from cbsnet.data.sample import DEFAULT_CLASSES, Mask

CRACK, SPALLING, REBAR = (DEFAULT_CLASSES.index(name) for name in ("crack", "spalling", "rebar"))


@dataclass(frozen=True)
class Wall:
    """Colour, relief and labels, changed in place and lit only when photographed."""

    rng: Generator
    colour: Field  # RGB planes, from 0 to 1
    relief: Field  # pixels towards the camera
    mask: Mask
    mottle: Field  # unevenness at every scale, shared by whatever soaks in or wears off
    tilt: float  # of joints and bars from level, in radians

    @classmethod
    def blank(cls, rng: Generator, size: int) -> "Wall":
        shape = size, size
        return cls(
            rng=rng,
            colour=np.ones((3, *shape), np.float32),
            relief=np.zeros(shape, np.float32),
            mask=np.zeros(shape, np.uint8),
            mottle=clouds(rng, shape, 48, 1.5, decay=0.85),
            tilt=rng.normal(0, 0.05 if rng.random() < 0.7 else 0.5),
        )

    @property
    def shape(self) -> Shape:
        return self.mask.shape

    @property
    def size(self) -> int:
        return max(self.shape)

    def around(self, points: Points, margin: float) -> tuple["Wall", Points]:
        """A view of the part that holds `points`, never empty, and the place of its top left corner."""
        limits = np.array(self.shape[::-1])
        left, top = corner = np.clip(points.min(axis=0) - margin, 0, limits - 8).astype(int)
        right, bottom = np.clip(points.max(axis=0) + margin, corner + 8, limits).astype(int)
        box = np.s_[..., top:bottom, left:right]
        layers = {name: getattr(self, name)[box] for name in ("colour", "relief", "mask", "mottle")}
        return replace(self, **layers), corner

    def anywhere(self, margin: float = 0) -> Points:
        """A random place, at least the share `margin` of the wall away from its borders."""
        return self.rng.uniform(margin, 1 - margin, 2) * self.shape[::-1]

    def level_or_plumb(self) -> float:
        return self.tilt + np.pi / 2 * int(self.rng.integers(4))

    def clouds(self, coarsest: float, finest: float, decay: float = 0.7, stretch: float = 1) -> Field:
        return clouds(self.rng, self.shape, coarsest, finest, decay, stretch)

    def grain(self, sigma: float) -> Field:
        """Noise of about unit spread, as fine as sand."""
        return cv2.GaussianBlur(white_noise(self.rng, self.shape), (0, 0), sigma) * (3.5 * sigma)

    def paint(self, opacity: Field, colour: ArrayLike, texture: Field | float = 1) -> None:
        """Cover what is there."""
        kept, added = 1 - opacity, opacity * texture
        for plane, level in zip(self.colour, np.asarray(colour).tolist(), strict=True):
            plane *= kept
            plane += added * level

    def stain(self, amount: Field, colour: ArrayLike = (0, 0, 0)) -> None:
        """Filter what is there, so that its texture shows through."""
        for plane, level in zip(self.colour, np.asarray(colour).tolist(), strict=True):
            plane *= 1 + amount * (level - 1)

    def lift(self, height: Field) -> None:
        self.relief[:] += height
