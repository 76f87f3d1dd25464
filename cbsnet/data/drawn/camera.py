"""Lights a wall and photographs it."""

import cv2
import numpy as np

from cbsnet.data.drawn.shapes import Field, blurred, heading, log_uniform, offsets, ramp, white_noise
from cbsnet.data.drawn.wall import Wall
from cbsnet.data.sample import Photo

_SHADOW_REACHES = (2, 4, 7, 11, 17, 26)  # pixels towards the sun at which relief may block it


def photograph(wall: Wall) -> Photo:
    rng = wall.rng
    light = _shading(wall) * np.exp(wall.clouds(wall.size, wall.size / 3) * rng.uniform(0.02, 0.1))
    if rng.random() < 0.22:
        light *= 1 - _cast_shadow(wall) * rng.uniform(0.2, 0.55)
    metered = wall.colour[1, ::8, ::8] * light[::8, ::8]
    exposure = min((0.58 / metered.mean()) ** 0.6 * rng.uniform(0.75, 1.2), 0.97 / np.quantile(metered, 0.97))
    gains = (255 * exposure * rng.normal(1, 0.008, 3)).tolist()  # white balance is never quite right
    softness, noise = log_uniform(rng, 0.3, 1.0), white_noise(rng, wall.shape) * log_uniform(rng, 0.7, 4)
    planes = [blurred(plane * light, softness) for plane in wall.colour]
    planes = [
        cv2.addWeighted(p, gain, noise, 1, 0, dtype=cv2.CV_8U) for p, gain in zip(planes, gains, strict=True)
    ]
    return _through_jpeg(planes, quality=int(rng.integers(70, 98)))


def _through_jpeg(planes: list[Field], quality: int) -> Photo:
    _, jpeg = cv2.imencode(".jpg", cv2.merge(planes[::-1]), (cv2.IMWRITE_JPEG_QUALITY, quality))
    return np.asarray(cv2.cvtColor(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB))


def _shading(wall: Wall) -> Field:
    """Sun and sky on the relief; 1 on a flat wall."""
    rng, relief = wall.rng, wall.relief
    sun_x, sun_y = heading(rng.normal(-np.pi / 2, 1)).tolist()
    steepness, directness = log_uniform(rng, 0.6, 1.5), rng.uniform(0.33, 0.65)
    slope_x, slope_y = (cv2.Sobel(relief, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
    facing = (1 - (slope_x * sun_x + slope_y * sun_y) / steepness) / np.sqrt(1 + slope_x**2 + slope_y**2)
    sun = np.maximum(facing, 0) * ramp(_overshadowing(relief, sun_x, sun_y, steepness), 2, 0)
    sky = 1 / (1 + 0.2 * np.maximum(blurred(relief, 5) - relief, 0))  # hollows see less of it
    return directness * sun + (1 - directness) * sky


def _overshadowing(relief: Field, sun_x: float, sun_y: float, steepness: float) -> Field:
    """How far the relief rises above the ray from each pixel to the sun."""
    margin, (height, width) = _SHADOW_REACHES[-1], relief.shape
    padded = np.pad(relief, margin, mode="edge")
    horizon = relief.copy()
    for reach in _SHADOW_REACHES:
        top, left = margin + round(reach * sun_y), margin + round(reach * sun_x)
        np.maximum(horizon, padded[top : top + height, left : left + width] - reach * steepness, out=horizon)
    return horizon - relief


def _cast_shadow(wall: Wall) -> Field:
    """The shadow of leaves, a rail or the deck above."""
    rng, kind = wall.rng, wall.rng.random()
    if kind < 0.25:
        return ramp(wall.clouds(wall.size / 4, 10, decay=0.6), 0.2, rng.uniform(0.4, 1))
    across = offsets(wall.shape, wall.anywhere(0.15), rng.uniform(0, 2 * np.pi))
    if kind < 0.55:
        across = wall.size * log_uniform(rng, 0.005, 0.1) - np.abs(across)
    penumbra = log_uniform(rng, 1, 12)
    return ramp(across + 0.5 * wall.mottle, -penumbra, penumbra)
