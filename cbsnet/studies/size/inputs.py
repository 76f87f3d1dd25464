"""Drawn photos and labelled sets of any size, made in a small part of the time that they take to read."""

import io
import json
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cbsnet.data.drawn import SMALLEST_SIZE
from cbsnet.data.drawn.scene import draw_scene
from cbsnet.data.drawn.wall import CRACK, REBAR, SPALLING
from cbsnet.data.palette import write_mask
from cbsnet.data.sample import DEFAULT_CLASSES, Mask, Photo

_DRAWN, _ENLARGED = 1024, 2048  # px across the wall of a large photo
CROP = 96  # px across a training image
_CROPS_IN_FOLDER = 100


@cache
def _scene(side: int) -> tuple[Photo, Mask]:
    return draw_scene(np.random.default_rng(0), side, frozenset({CRACK, SPALLING, REBAR}))


def _wall(megapixels: float) -> tuple[Photo, Mask]:
    """One drawn wall, mirrored to fill the photo, so that its defects grow with its area."""
    height, width = (max(1, round(math.sqrt(megapixels * 1e6 * shape))) for shape in (3 / 4, 4 / 3))
    side = min(max(width, SMALLEST_SIZE), _ENLARGED)
    photo, mask = _scene(min(side, _DRAWN))
    photo = np.asarray(Image.fromarray(photo).resize((side, side)))
    mask = np.asarray(Image.fromarray(mask).resize((side, side), Image.Resampling.NEAREST))
    padding = [(0, max(0, each - side)) for each in (height, width)]
    return (
        np.pad(photo, [*padding, (0, 0)], "symmetric")[:height, :width],
        np.pad(mask, padding, "symmetric")[:height, :width],
    )


def draw_photos(folder: Path, count: int, megapixels: float) -> list[Path]:
    """In `photos` and `masks`. All show the same, but the files differ, so that no result serves twice."""
    (photo, mask), jpeg = _wall(megapixels), io.BytesIO()
    Image.fromarray(photo).save(jpeg, "JPEG", quality=90)
    write_mask(first_mask := folder / "masks" / "0.png", mask)
    (folder / "photos").mkdir()
    paths, png = [folder / "photos" / f"{number}.jpg" for number in range(count)], first_mask.read_bytes()
    for number, path in enumerate(paths):
        path.write_bytes(jpeg.getvalue() + bytes(number + 1))  # training tells photos by their length
        first_mask.with_stem(path.stem).write_bytes(png)
    return paths


def draw_labelme_set(folder: Path, count: int) -> None:
    """Crops of one wall, each with its own stains. As on memory cards, every folder has the same names."""
    (wall, labels), rng = _scene(_DRAWN), np.random.default_rng(0)
    spots = rng.choice(np.argwhere(labels), _CROPS_IN_FOLDER)
    corners = (spots - rng.integers(CROP, size=spots.shape)).clip(0, _DRAWN - CROP)
    for shot, (top, left) in enumerate(corners):
        window, name = np.s_[top : top + CROP, left : left + CROP], f"IMG_{shot:04}"
        frame = {"imagePath": f"{name}.jpg", "imageHeight": CROP, "imageWidth": CROP}
        document = json.dumps(frame | {"shapes": list(_shapes(labels[window]))})
        for number in range(shot, count, _CROPS_IN_FOLDER):
            site = folder / f"site{number // _CROPS_IN_FOLDER}"
            site.mkdir(parents=True, exist_ok=True)
            stains = cv2.resize(rng.integers(96, size=(12, 12), dtype=np.uint8), (CROP, CROP))
            photo = cv2.addWeighted(wall[window], 0.6, cv2.merge([stains] * 3), 1, 0)
            Image.fromarray(photo).save(site / f"{name}.jpg")
            (site / f"{name}.json").write_text(document)


def _shapes(mask: Mask) -> Iterator[dict[str, object]]:
    for number, label in enumerate(DEFAULT_CLASSES[1:], start=1):
        outlines, _ = cv2.findContours(
            cv2.inRange(mask, number, number), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_KCOS
        )
        for outline in outlines:
            if len(outline) > 2:
                yield {"label": label, "shape_type": "polygon", "points": outline[:, 0].tolist()}
