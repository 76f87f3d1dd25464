"""Decoding a mask file to the values that its maker meant, whatever it was saved as."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from cbsnet.data.images import BadFile, open_image, orientation, turned
from cbsnet.data.readers.legends import hex_colour
from cbsnet.data.readers.reading import parsing

Stored = int | tuple[int, ...]  # a pixel as it is in the array

WHITE = 255
_MOST_VALUES = 64  # a file with more was blurred
_FAINT = 64  # lower levels are class numbers or noise, not a visible mark
_CRACK_REGION = 2  # in CrackForest's maps, which number the regions that cracks cut off as well


class Value(NamedTuple):
    stored: Stored
    grey: int | None
    colour: str | None = None  # in a colour or palette file
    entry: int | None = None  # its index in a palette


class Scan(NamedTuple):
    size: tuple[int, int]
    values: tuple[Value, ...]
    counts: tuple[int, ...]
    threshold: int | None = None  # the brightness from which a pixel of a blurred mask is marked


def read_pixels(path: Path, threshold: int | None = None) -> np.ndarray:
    pixels, _, _ = _decode(path)
    return pixels if threshold is None else cv2.inRange(_brightness(pixels), threshold, WHITE)


def scan_mask(path: Path) -> Scan:
    """Which values a mask holds, and how often."""
    pixels, palette, lossy = _decode(path)
    counts = _count(pixels)
    if counts is None or (lossy and pixels.any()) or (palette is None and _is_blurred(pixels, counts)):
        return _scan_blurred(path, pixels)
    values = tuple(_value(stored, palette) for stored in counts)
    return Scan(pixels.shape[:2], values, tuple(counts.values()))


def _decode(path: Path) -> tuple[np.ndarray, bytes | None, bool]:
    """The pixels, upright; the palette that they index; and whether the file type loses detail."""
    if path.suffix.lower() == ".mat":
        return _read_matlab(path), None, False
    with open_image(path) as image:
        turn, lossy = orientation(image), image.format in ("JPEG", "MPO")
        if image.mode == "P":
            return turned(np.asarray(image), turn), bytes(image.getpalette() or ()), False
        if image.mode.startswith(("I", "F")):
            pixels = _whole_numbers(np.asarray(image))
        elif image.mode in ("LA", "RGBA", "PA"):
            pixels = _without_alpha(np.asarray(image.convert("RGBA")))
        else:
            mode = "L" if image.mode in ("1", "L") else "RGB"
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        return turned(pixels, turn), None, lossy


def _read_matlab(path: Path) -> np.ndarray:
    from scipy.io import loadmat, matlab  # slow to import, and seldom needed

    with parsing(path, "not a map of the form groundTruth.Segmentation: "):
        try:
            regions = loadmat(path, variable_names=["groundTruth"], simplify_cells=True)["groundTruth"]
        except matlab.MatReadError as error:
            raise ValueError(error) from None
        return np.ascontiguousarray(regions["Segmentation"] == _CRACK_REGION).view(np.uint8) * np.uint8(WHITE)


def _whole_numbers(levels: np.ndarray) -> np.ndarray:
    if levels.dtype.kind == "f" and (levels % 1).any():
        return cv2.convertScaleAbs(levels, alpha=WHITE / np.nanmax(levels))
    levels = levels.astype(np.int32).astype(np.uint16)  # -1, for "ignore", becomes 65535
    levels[levels == 65535] = WHITE
    return levels.astype(np.uint8) if levels.max() <= WHITE else levels


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    """What is transparent is background. Black strokes on a clear layer are marks."""
    colours, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), pixels[..., 3]
    if alpha.min() == alpha.max():
        return colours
    opaque = (alpha > alpha.max() // 2).view(np.uint8)
    marks = cv2.bitwise_and(colours, colours, mask=opaque)
    return marks if marks.any() or opaque.mean() > 0.5 else opaque * np.uint8(WHITE)


def _count(pixels: np.ndarray) -> dict | None:
    """How often each value occurs; None for too many colours."""
    if pixels.ndim == 3:
        colours = Image.fromarray(pixels).getcolors(_MOST_VALUES)
        return {colour: count for count, colour in colours} if colours else None
    levels = 256**pixels.itemsize
    counts = cv2.calcHist([pixels], [0], None, [levels], [0, levels]).ravel()
    return {level: int(counts[level]) for level in counts.nonzero()[0].tolist()}


@lru_cache(maxsize=1024)
def _value(stored: Stored, palette: bytes | None = None) -> Value:
    if isinstance(stored, tuple):
        return Value(stored, stored[0] if len(set(stored)) == 1 else None, hex_colour(stored))
    if palette is None:
        return Value(stored, stored)
    colour = palette[3 * stored : 3 * stored + 3].ljust(3, b"\0")
    return _value(tuple(colour))._replace(stored=stored, entry=stored)


def _is_blurred(pixels: np.ndarray, counts: dict) -> bool:
    """Resizing and JPEG leave values that differ from pixel to pixel, where a class has runs of one."""
    if len(counts) < (9 if pixels.ndim == 3 else 5) or sum(np.max(value) >= _FAINT for value in counts) < 3:
        return False
    grey = _brightness(pixels)
    inner = grey[:-1, :-1]
    between = (inner > 0) & (inner < grey.max())
    steady = between & (inner == grey[1:, :-1]) & (inner == grey[:-1, 1:])
    return len(counts) > _MOST_VALUES or bool(np.count_nonzero(steady) < 0.3 * np.count_nonzero(between))


def _brightness(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return pixels if pixels.itemsize == 1 else (pixels >> 8).astype(np.uint8)


def _scan_blurred(path: Path, pixels: np.ndarray) -> Scan:
    """One colour on black survives blurring: it is marked from half its brightness. Several do not."""
    grey = _brightness(pixels)
    peak = int(grey.max())
    if pixels.max() < _FAINT:
        raise BadFile(path, "its class numbers were blurred by JPEG or by resizing; export it again as PNG")
    hue = _common_hue(pixels[grey > peak // 4]) if pixels.ndim == 3 else (WHITE,) * 3
    between = cv2.inRange(grey, peak // 5, peak * 2 // 3)
    if hue is None or cv2.erode(between, np.ones((7, 7), np.uint8), borderValue=0).any():
        cause = "a photo, or several classes blended by JPEG or by resizing; export the mask again as PNG"
        raise BadFile(path, cause)
    threshold = min(peak, int(_brightness(np.array([[hue]], np.uint8))[0, 0])) // 2 + 1
    marked = cv2.countNonZero(cv2.inRange(grey, threshold, WHITE))
    values = _value(0), _value(hue)._replace(stored=WHITE)
    return Scan(grey.shape, values, (grey.size - marked, marked), threshold)


def _common_hue(marks: np.ndarray) -> tuple[int, ...] | None:
    """The pure colour that nearly all marked pixels are shades of, if there is one."""
    colours = marks[:: len(marks) // 10_000 + 1].astype(np.float32)
    directions = colours / np.linalg.norm(colours, axis=1, keepdims=True)
    typical = np.median(directions, axis=0)
    if np.mean(directions @ typical < 0.75) > 0.01:
        return None
    return tuple(WHITE * int(level > typical.max() / 2) for level in typical)
