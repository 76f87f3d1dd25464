"""Scale and perspective from a printed ArUco marker."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from measure.curves import Floats, norms, sample
from measure.grey import to_grey
from measure.scale import Scale

CELLS = 6  # along a side, with the black border
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
_CORNERS = np.array([[0, 0], [CELLS, 0], [CELLS, CELLS], [0, CELLS]], float)
_LEAST_SIDE = 48  # px
_SEARCH_SIDE = 1000  # px; a larger photo is first searched at about this size
_LEAST_SHRUNK_SIDE = 24  # px there, for the corners to be near enough to the true ones
_WORST_FIT = 0.06  # cells by which the edges may stray; more means a bent sheet, or no marker at all


@dataclass(frozen=True)
class _Edges:
    """Points on the lines between black and white cells, in cells, and the way to the white side."""

    points: Floats
    to_white: Floats


def marker_cells(number: int = 0) -> NDArray[np.bool_]:
    """The marker as 6×6 cells: True is white."""
    return cv2.aruco.generateImageMarker(_DICTIONARY, number, CELLS) > 0


def find_marker(photo: NDArray, side_mm: float) -> Scale:
    """The scale from the largest 4×4 ArUco marker in a photo, whose black square is `side_mm` wide."""
    cell = Scale.uniform(side_mm / CELLS).matrix
    levels = to_grey(photo)
    if not (markers := _detect_shrunk(levels) or _detect(levels)):
        raise ValueError("no 4×4 ArUco marker was found; it must be whole and sharp, with white around it")
    quad, number = max(markers, key=lambda found: cv2.contourArea(found[0]))
    if (side := norms(quad - np.roll(quad, 1, axis=0)).min()) < _LEAST_SIDE:
        raise ValueError(f"the marker is {side:.0f} px wide, and must be at least {_LEAST_SIDE}")
    to_photo, edges = cv2.findHomography(_CORNERS, quad)[0], _edges(marker_cells(number))
    for _ in range(3):
        to_photo, misfit = _fit_edges(levels, edges, to_photo)
    if not misfit < _WORST_FIT:
        raise ValueError("the marker's edges are not straight; it must lie flat and uncovered")
    return Scale(cell @ np.linalg.inv(to_photo), "marker")


def marker_corners(photo: NDArray) -> list[Floats]:
    """The corners of each marker that a quick search finds: those over a fortieth of the photo's length."""
    levels = to_grey(photo)
    markers = _detect_shrunk(levels) if max(levels.shape) >= 2 * _SEARCH_SIDE else _detect(levels)
    return [quad.astype(float) for quad, _ in markers]


def _detect(levels: NDArray) -> list[tuple[NDArray, int]]:
    """The corners and the number of each marker."""
    settings = cv2.aruco.DetectorParameters()
    settings.errorCorrectionRate = 0  # a stain must never pass for a marker
    corners, numbers, _ = cv2.aruco.ArucoDetector(_DICTIONARY, settings).detectMarkers(levels)
    return [(quad.reshape(4, 2), int(numbers.flat[n])) for n, quad in enumerate(corners)]


def _detect_shrunk(levels: NDArray) -> list[tuple[NDArray, int]]:
    """Nothing for a photo that is small already."""
    step = max(levels.shape) // _SEARCH_SIDE
    if step < 2 or min(levels.shape) < step:
        return []
    height, width = (side // step for side in levels.shape)
    shrunk = cv2.resize(
        levels[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA
    )
    return [
        ((quad + 0.5) * step - 0.5, number)
        for quad, number in _detect(shrunk)
        if cv2.contourArea(quad) >= _LEAST_SHRUNK_SIDE**2
    ]


def _edges(cells: NDArray[np.bool_]) -> _Edges:
    white = np.pad(cells, 1, constant_values=True).astype(int)
    points, to_white = [], []
    for axis, (x, y) in enumerate([(1, 0), (0, 1)]):
        changes = np.diff(white, axis=1 - axis)
        for row, column in np.argwhere(changes):
            middle = np.array([column - y / 2, row - x / 2])
            for slide in np.linspace(-0.3, 0.3, 13):  # clear of the corners, which blur rounds
                points.append(middle + slide * np.array([y, x]))
                to_white.append(changes[row, column] * np.array([x, y]))
    return _Edges(np.array(points), np.array(to_white, float))


def _fit_edges(levels: NDArray, edges: _Edges, to_photo: NDArray) -> tuple[Floats, float]:
    """A better homography from all the marker's edges, and how far they stray from it in cells.

    The four corners alone fix the tilt too loosely for a crack that is several marker widths away.
    """
    offsets = np.linspace(-0.3, 0.3, 41)
    places = edges.points[:, None] + edges.to_white[:, None] * offsets[:, None]
    profiles = sample(levels, *cv2.perspectiveTransform(places, to_photo).transpose(2, 0, 1))
    black, white = profiles[:, :6].mean(axis=1), profiles[:, -6:].mean(axis=1)
    contrast = np.maximum(white - black, 1)
    shifts = offsets[-1] - (np.trapezoid(profiles, offsets) - np.ptp(offsets) * black) / contrast
    # Each shift is explained by a small change of the homography, plus ink that spreads at every edge alike.
    (x, y), (dx, dy) = edges.points.T, edges.to_white.T
    outwards = x * dx + y * dy
    causes = np.column_stack(
        [x * dx, y * dx, dx, x * dy, y * dy, dy, -x * outwards, -y * outwards, np.ones(len(x))]
    )
    change = np.linalg.lstsq(causes, shifts)[0]
    misfit = float(np.std(shifts - causes @ change))
    return to_photo @ (np.eye(3) + np.append(change[:8], 0).reshape(3, 3)), misfit
