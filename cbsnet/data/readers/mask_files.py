"""Decoding a mask file to the values that its maker meant, whatever it was saved as."""

from collections.abc import Collection, Mapping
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
_NOISE = 8  # levels; so near to black or white, a pixel is black or white
_GROUND_AREA, _GROUND_RIM = 0.75, 0.85  # the least shares that the ground has of a mask and of its edge
_CRACK_REGION = 2  # in CrackForest's maps, which number the regions that cracks cut off as well


class Value(NamedTuple):
    stored: Stored
    grey: int | None
    colour: str | None = None  # in a colour or palette file
    entry: int | None = None  # its index in a palette

    @property
    def is_white(self) -> bool:
        return self.grey is not None and WHITE - _NOISE < self.grey <= WHITE


class Scan(NamedTuple):
    size: tuple[int, int]
    values: tuple[Value, ...]
    counts: tuple[int, ...]
    ground: Value | None  # the value that the others seem to be drawn on
    threshold: int | None = None  # the brightness from which a pixel of a blurred mask is marked


def read_pixels(path: Path, threshold: int | None = None) -> np.ndarray:
    pixels, palette, _ = _decode(path)
    if threshold is None:
        return pixels
    return cv2.inRange(_brightness(_as_shown(pixels, palette)), threshold, WHITE)


def scan_mask(path: Path) -> Scan:
    """Which values a mask holds, and how often."""
    pixels, palette, lossy = _decode(path)
    counts = {_value(stored, palette): count for stored, count in _count(pixels).items()}
    if not counts or (lossy and pixels.any()) or _is_blurred(pixels, palette, counts):
        return _scan_blurred(path, _as_shown(pixels, palette))
    return _scan(pixels, counts)


def _scan(pixels: np.ndarray, counts: Mapping[Value, int], threshold: int | None = None) -> Scan:
    """A large spall may fill a mask too, but it leaves sound concrete along the photo's edge."""
    commonest = max(counts, key=counts.__getitem__)
    is_ground = counts[commonest] > _GROUND_AREA * sum(counts.values())
    if is_ground and commonest.grey != 0:
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        is_ground = np.mean(rim == commonest.stored) > _GROUND_RIM
    ground = commonest if is_ground else None
    return Scan(pixels.shape[:2], tuple(counts), tuple(counts.values()), ground, threshold)


def _as_shown(pixels: np.ndarray, palette: bytes | None) -> np.ndarray:
    if palette is None:
        return pixels
    return np.frombuffer(palette.ljust(3 * 256, b"\0"), np.uint8).reshape(-1, 3)[pixels]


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
        elif image.format == "PNG" and image.tile[0].args == "RGB;16B":
            pixels = _deep_colours(path, np.asarray(image))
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
    return levels if ((levels > WHITE) & (levels < 65535)).any() else levels.astype(np.uint8)


def _deep_colours(path: Path, upper_bytes: np.ndarray) -> np.ndarray:
    """Pillow drops the lower bytes of 16-bit colours, which is where class numbers are."""
    if upper_bytes.any():
        return upper_bytes
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    return np.array(cv2.imdecode(np.fromfile(path, np.uint8), flags), np.uint8)


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    """What is transparent is background. On plain black or white, or on the photo, alpha is the label."""
    colours, alpha = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(pixels[..., 3])
    if alpha.min() == alpha.max():
        return alpha if not alpha.any() and (colours == colours[0, 0]).all() else colours
    marks = cv2.bitwise_and(colours, colours, mask=(alpha > alpha.max() // 2).view(np.uint8))
    return alpha if not marks.any() or colours.min() == WHITE or not _count(colours - marks) else marks


def _count(pixels: np.ndarray) -> dict:
    """How often each value occurs; nothing if there are too many colours."""
    if pixels.ndim == 3:
        colours = Image.fromarray(pixels).getcolors(_MOST_VALUES)
        return {colour: count for count, colour in colours or ()}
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


def _is_blurred(pixels: np.ndarray, palette: bytes | None, values: Collection[Value]) -> bool:
    """Resizing and JPEG leave values that differ from pixel to pixel, where a class has runs of one."""
    is_grey = all(value.grey is not None for value in values)
    if len(values) < (3 if is_grey else 9):
        return False
    visible = sum(value.grey is None or value.grey >= _FAINT for value in values)
    if visible < 2:
        return False
    grey = _brightness(_as_shown(pixels, palette))
    between = (grey >= _NOISE) & (grey <= int(grey.max()) - _NOISE)
    if len(values) < 5 or visible < 3:
        return _is_fringe(grey, between)
    inner = grey[:-1, :-1]
    steady = between[:-1, :-1] & (inner == grey[1:, :-1]) & (inner == grey[:-1, 1:])
    return len(values) > _MOST_VALUES or bool(np.count_nonzero(steady) <= 0.3 * np.count_nonzero(between))


def _is_fringe(grey: np.ndarray, between: np.ndarray) -> bool:
    """A level or two may be thin classes, unless they lie just where the darkest meets the brightest."""
    step = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return bool(between.any() and np.mean(step[between] == np.ptp(grey)) > 0.9)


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
    marks = cv2.inRange(grey, threshold, WHITE)
    marked = cv2.countNonZero(marks)
    counts = {_value(0): grey.size - marked, _value(hue)._replace(stored=WHITE): marked}
    return _scan(marks, {value: count for value, count in counts.items() if count}, threshold)


def _common_hue(marks: np.ndarray) -> tuple[int, ...] | None:
    """The pure colour that nearly all marked pixels are shades of, if there is one."""
    colours = marks[:: len(marks) // 10_000 + 1].astype(np.float32)
    directions = colours / np.linalg.norm(colours, axis=1, keepdims=True)
    typical = np.median(directions, axis=0)
    if np.mean(directions @ typical < 0.75) > 0.01:
        return None
    return tuple(WHITE * int(level > typical.max() / 2) for level in typical)
