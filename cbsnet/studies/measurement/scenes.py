"""Rendered photos of a tilted surface with a marker and a crack of known size in mm."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from cbsnet.studies.measurement.strokes import texture
from measure import marker_cells
from measure.curves import Floats

MARKER_MM, CRACK_LENGTH_MM, CRACK_WIDTH_MM = 100.0, 200.0, 4.0
_WIDTH, _HEIGHT, _FOCAL_PX, _DISTANCE_MM = 1600, 1200, 1800.0, 1000.0


@dataclass(frozen=True)
class Scene:
    photo: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    mm_per_px: float  # the mean along the marker's sides, as a single factor would take it


def tilted_scene(tilt_degrees: float, rng: np.random.Generator) -> Scene:
    """The marker is about 180 px wide, and the crack's middle is 350 mm from it."""
    spin, marker_turn, crack_turn = rng.uniform(0, 360, 3)
    angles = [rng.uniform(0, 360), tilt_degrees, spin]
    rotation = Rotation.from_euler("zxz", angles, degrees=True).as_matrix()
    camera = np.array([[_FOCAL_PX, 0, _WIDTH / 2], [0, _FOCAL_PX, _HEIGHT / 2], [0, 0, 1]])
    to_photo = camera @ np.column_stack([rotation[:, :2], [0, 0, _DISTANCE_MM]])
    marker, crack = to_photo @ _placed(-175, marker_turn), to_photo @ _placed(175, crack_turn)

    photo = 150 + 6 * np.tile(texture(2, rng), (3, 4))[:_HEIGHT, :_WIDTH]
    sheet = np.where(np.pad(marker_cells(), 1, constant_values=True), 225.0, 30.0)
    window, xy = _pixels_around(marker, MARKER_MM * 2 / 3)
    parts = []
    for _ in range(12):
        cells = np.floor(
            _mapped(xy + rng.uniform(-0.5, 0.5, xy.shape), np.linalg.inv(marker)) * 6 / MARKER_MM + 4
        )
        x, y = np.moveaxis(cells.clip(0, 7).astype(int), -1, 0)
        parts.append(np.where(((cells >= 0) & (cells < 8)).all(axis=-1), sheet[y, x], photo[window]))
    photo[window] = np.mean(parts, axis=0)
    seen = cv2.GaussianBlur(photo.astype(np.float32), (0, 0), 1) + 2 * rng.standard_normal(
        photo.shape, np.float32
    )

    mask = np.zeros((_HEIGHT, _WIDTH), bool)
    window, xy = _pixels_around(crack, CRACK_LENGTH_MM / 2)
    mask[window] = (abs(_mapped(xy, np.linalg.inv(crack))) <= (CRACK_LENGTH_MM / 2, CRACK_WIDTH_MM / 2)).all(
        axis=-1
    )
    perimeter = cv2.arcLength(_square(marker, MARKER_MM / 2).astype(np.float32), closed=True)
    return Scene(seen.clip(0, 255).round().astype(np.uint8), mask, 4 * MARKER_MM / perimeter)


def _placed(x_mm: float, degrees: float) -> Floats:
    placement = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    placement[0, 2] = x_mm
    return placement


def _mapped(xy: Floats, homography: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(np.ascontiguousarray(xy, float), homography), float)


def _square(to_photo: Floats, half_mm: float) -> Floats:
    return _mapped(half_mm * np.array([[[-1, -1], [1, -1], [1, 1], [-1, 1]]]), to_photo)[0]


def _pixels_around(to_photo: Floats, half_mm: float) -> tuple[tuple[slice, slice], Floats]:
    corners = _square(to_photo, half_mm).astype(int).clip(0, (_WIDTH - 1, _HEIGHT - 1))
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0) + 1
    window = slice(top, bottom), slice(left, right)
    return window, np.moveaxis(np.mgrid[window][::-1], 0, -1).astype(float)
