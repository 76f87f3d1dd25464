"""A photo's pictures for the report: an overview, an overlay for it, and a close-up of each defect."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.palette import PALETTE
from cbsnet.data.sample import DEFAULT_CLASSES, Photo
from cbsnet.files import atomic_path, write_text
from cbsnet.inspection.defects import Finding
from cbsnet.inspection.outputs import places
from cbsnet.inspection.records import Row

_OVERVIEW, _CLOSE_UP = 1600, 600  # px along the longer side, at most
_LEAST_WINDOW = 240  # px across a close-up, so that a hairline is shown unshrunk
_ASPECT = 4 / 3
_OTHER_CLASSES = (170, 90, 255)

Window = tuple[int, int, int, int]  # left, top, width and height


def write_pictures(folder: Path, photo: Photo, findings: Sequence[Finding], rows: Sequence[Row]) -> None:
    _write_jpeg(folder / places.OVERVIEW, _shrunk(photo, _OVERVIEW), quality=78)
    write_text(folder / places.OVERLAY, _overlay(photo.shape[:2], findings))
    for row in rows:
        left, top, width, height = close_up_window(row, photo.shape[:2])
        close_up = _shrunk(photo[top : top + height, left : left + width], _CLOSE_UP)
        _write_jpeg(folder / places.close_up_name(row["id"]), close_up, quality=85)


def close_up_window(row: Mapping[str, Any], size: Sequence[int]) -> Window:
    """Around a crack's widest place, or the whole of any other defect. It lies within the photo."""
    if row["class"] == "crack":
        x, y, across = row["max_width_x"], row["max_width_y"], 10 * row["max_width_px"]
    else:
        x, y = (row["left"] + row["right"]) / 2, (row["top"] + row["bottom"]) / 2
        across = 1.15 * max(row["right"] - row["left"], (row["bottom"] - row["top"]) * _ASPECT)
    across = max(across, _LEAST_WINDOW)
    width, height = min(round(across), size[1]), min(round(across / _ASPECT), size[0])
    left = min(max(round(x - width / 2), 0), size[1] - width)
    top = min(max(round(y - height / 2), 0), size[0] - height)
    return left, top, width, height


def class_colour(name: str) -> tuple[int, ...]:
    """That of the masks, for the usual classes."""
    return (
        tuple(PALETTE[DEFAULT_CLASSES.index(name)].tolist())
        if name in DEFAULT_CLASSES[1:]
        else _OTHER_CLASSES
    )


def simplified(line: NDArray, tolerance_px: float, *, closed: bool) -> NDArray:
    return cv2.approxPolyDP(line.astype(np.float32), tolerance_px, closed)[:, 0]


def _shrunk(pixels: Photo, longest: int) -> Photo:
    """By a whole factor, which OpenCV does several times as fast as any other."""
    if (factor := math.ceil(max(pixels.shape[:2]) / longest)) == 1:
        return pixels
    height, width = (max(1, side // factor) for side in pixels.shape[:2])
    whole_blocks = pixels[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole_blocks, (width, height), interpolation=cv2.INTER_AREA))


def _write_jpeg(path: Path, pixels: Photo, quality: int) -> None:
    """From bare pixels, so no EXIF comes along."""
    _, encoded = cv2.imencode(
        ".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality)
    )
    with atomic_path(path) as partial:
        partial.write_bytes(encoded.tobytes())


def _overlay(size: Sequence[int], findings: Sequence[Finding]) -> str:
    """Outlines in their class's colour. A white edge shows them on any concrete, and to any eye."""
    tolerance, outlines = max(0.5, max(size) / _OVERVIEW / 2), dict[str, list[str]]()
    for finding in findings:
        edges = (simplified(edge, tolerance, closed=True).astype(int) for edge in finding.shape.outline)
        outlines.setdefault(finding.class_name, []).extend(
            f"M{' '.join(map(str, edge.ravel().tolist()))}z" for edge in edges
        )
    layers = [
        f'<defs><path id="c{number}" d="{"".join(edges)}" vector-effect="non-scaling-stroke"/></defs>'
        f'<use href="#c{number}" fill="none" stroke="#fff" stroke-opacity=".6" stroke-width="3.5"/>'
        f'<use href="#c{number}" color="rgb{class_colour(name)}" fill="currentColor" stroke="currentColor"/>'
        for number, (name, edges) in enumerate(outlines.items())
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-.5 -.5 {size[1]} {size[0]}" '
        'preserveAspectRatio="none" fill-rule="evenodd" fill-opacity=".2" stroke-width="1.5" '
        f'stroke-linejoin="round" stroke-linecap="round">{"".join(layers)}</svg>'
    )
