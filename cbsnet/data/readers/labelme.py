"""Labelme's JSON files, and those of X-AnyLabeling and dacl10k, which follow them."""

import base64
import json
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from cbsnet.data.classes import class_key
from cbsnet.data.images import IMAGE_SUFFIXES, BadFile, open_image
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.outlines import Skipped, add_drawing, polygon
from cbsnet.data.readers.reading import PhotoFile, Reading, Settings, as_label, parsing, read_text
from cbsnet.data.readers.shapes import Bitmap, Figure, Shape, as_points, bounds_of

_POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
_DACL10K_OTHERS = (
    "Bearing Cavity Drainage EJoint Efflorescence Graffiti Hollowareas JTape PEquipment Restformwork "
    "Rockpocket Rust WConccor Weathering Wetspot"
)


def read_labelme(folder: Folder, settings: Settings) -> Reading:
    reading, tools = Reading(folder, "Labelme"), Counter[str]()
    for file in folder.files(".json"):
        with reading.noting_errors(), parsing(file):
            if document := _load(file, reading):
                _read_document(file, document, reading, settings.line_width)
                tools[_tool(document)] += 1
    if tools:
        [(reading.format, _)] = tools.most_common(1)
    if reading.format == "dacl10k":
        reading.no_defects = frozenset(map(class_key, _DACL10K_OTHERS.split()))
    return reading


def _load(file: Path, reading: Reading) -> dict | None:
    """A JSON file that is not named for a photo is parsed only if it mentions shapes."""
    if reading.folder.key(file) not in reading.folder.photos_by_key and b'"shapes"' not in file.read_bytes():
        return None
    try:
        with parsing(file):
            document = json.loads(read_text(file))
    except BadFile:
        reading.claimed.update(filter(None, [reading.folder.photo_for(file)]))
        raise
    return document if isinstance(document, dict) and "shapes" in document else None


def _tool(document: dict) -> str:
    if "imageName" in document:
        return "dacl10k"
    return "X-AnyLabeling" if any("difficult" in shape for shape in document["shapes"]) else "Labelme"


def _read_document(file: Path, document: dict, reading: Reading, line_width: float) -> None:
    path = _find_photo(file, document, reading)
    if path is None:
        return reading.warn_of_no_photo(file)
    photo, shapes = reading.claim(path), []
    for number, entry in enumerate(document["shapes"], start=1):
        with parsing(file, f"shape {number}: "):
            shapes.append((f"shape {number}", _read_shape(file, entry, line_width)))
    height, width = int(document.get("imageHeight") or 0), int(document.get("imageWidth") or 0)
    size = (height, width) if min(height, width) > 0 else _frame(photo, [shape for _, shape in shapes])
    return add_drawing(reading, file, photo, size, shapes)


def _find_photo(file: Path, document: dict, reading: Reading) -> Path | None:
    """People rename a photo and its JSON together, so the file's own name counts before `imagePath`."""
    folder = reading.folder
    stated = PureWindowsPath(document.get("imagePath") or document.get("imageName") or "")
    names_an_image = stated.suffix.lower() in IMAGE_SUFFIXES
    named = Path(os.path.normpath(file.parent / stated.as_posix()))
    key, stated_key = folder.key(file), folder.key(named)
    exists = names_an_image and not stated.drive and folder.holds(named)
    if exists and named in folder.photos_by_key.get(key, ()):
        return named
    photo = folder.photo_for(file) or folder.image_beside(file)
    if photo is None and key not in folder.excluded_keys and stated_key not in folder.excluded_keys:
        # After renumbering, the old name may be that of another photo, with a label file of its own.
        if names_an_image and (stated_key == key or not folder.holds(file.with_stem(stated.stem))):
            photo = named if exists else folder.photo_for(file, stated_key)
        if photo is None and document.get("imageData"):
            photo = file
    return photo


def _frame(photo: PhotoFile, shapes: Sequence[Shape | Skipped]) -> tuple[int, int]:
    """Early files state no size. They are taken as upright unless only the stored frame holds them."""
    reach = np.max([(0, 0), *(shape.bounds[2:] for shape in shapes if isinstance(shape, Shape))], axis=0) - 2
    return next((size for size in (photo.size, photo.stored_size) if (reach <= size).all()), photo.size)


def _read_shape(file: Path, entry: dict, line_width: float) -> Shape | Skipped:
    label = as_label(entry["label"])
    kind, points = entry.get("shape_type") or "polygon", as_points(entry["points"])
    group = None if entry.get("group_id") is None else str(entry["group_id"])
    if "group_id" not in entry and re.search(r"-\d+$", label):  # as Labelme 3 tells instances apart
        group = label
    if kind in _POLYGONS:
        return polygon(label, points, group)
    if kind in ("point", "points") or len(points) < 2:
        return Skipped(label, "is a point, which has no area")
    if kind == "rectangle":
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return polygon(label, np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), group)
    if kind == "circle":
        radius = math.dist(points[0], points[1])
        box = np.trunc([points[0] - radius, points[0] + radius])
        return Figure(label=label, group=group, kind="ellipse", points=box, bounds=bounds_of(box))
    if kind in ("line", "linestrip"):
        width, bounds = max(1, round(line_width)), bounds_of(points, margin=line_width + 1)
        return Figure(
            label=label, group=group, kind="line", points=np.trunc(points), width=width, bounds=bounds
        )
    if kind == "mask":
        png = base64.b64decode(entry["mask"])
        with open_image(file, png) as image:
            image.load()
        return Bitmap(label=label, group=group, png=png, bounds=bounds_of(np.trunc(points)))
    raise ValueError(f"the shape type {kind!r} is not supported; draw it as a polygon")
