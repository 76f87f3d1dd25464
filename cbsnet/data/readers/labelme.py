"""Labelme's JSON files, and those of X-AnyLabeling and dacl10k, which follow them."""

import base64
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from cbsnet.data.classes import class_key
from cbsnet.data.images import IMAGE_SUFFIXES, BadFile, open_image
from cbsnet.data.readers import stamp
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.outlines import Skipped, add_drawing, polygon
from cbsnet.data.readers.reading import (
    PhotoFile,
    Reading,
    Settings,
    as_label,
    parsing,
    read_text,
    within_limit,
)
from cbsnet.data.readers.shapes import Bitmap, Figure, Shape, as_points, bounds_of

_POLYGONS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")
_DACL10K_OTHERS = (
    "Bearing Cavity Drainage EJoint Efflorescence Graffiti Hollowareas JTape PEquipment Restformwork "
    "Rockpocket Rust WConccor Weathering Wetspot"
)


def read_labelme(folder: Folder, settings: Settings) -> Reading:
    reading, tools = Reading(folder, "Labelme"), Counter[str]()
    marked, untouched = set[frozenset[str]](), 0
    for file in folder.files(".json"):
        with reading.noting_errors(), parsing(file):
            if document := _load(file, reading):
                _read_document(file, document, reading, settings.line_width)
                tools[_tool(document)] += 1
                marked.add(stamp.classes(document))
                untouched += stamp.is_untouched(document)
    if untouched:
        reading.warn(
            folder.root, f"model-labelled, and neither corrected nor ticked as checked: {untouched} photos"
        )
    if tools:
        reading.marked = frozenset.intersection(*marked)
        [(reading.format, _)] = tools.most_common(1)
    if reading.format == "dacl10k":
        reading.no_defects = frozenset(map(class_key, _DACL10K_OTHERS.split()))
    return reading


def _load(file: Path, reading: Reading) -> dict | None:
    """A JSON file that is not named for a photo is parsed only if it mentions shapes."""
    is_named = reading.folder.key(file) in reading.folder.photos_by_key
    if not is_named and b'"shapes"' not in within_limit(file).read_bytes():
        return None
    try:
        document = read_document(file)
    except BadFile:
        reading.claimed.update(filter(None, [reading.folder.photo_for(file)]))
        raise
    return document if isinstance(document, dict) and "shapes" in document else None


def read_document(file: Path) -> Any:
    with parsing(file):
        return json.loads(read_text(file))


def _tool(document: dict) -> str:
    if "imageName" in document:
        return "dacl10k"
    return "X-AnyLabeling" if any("difficult" in shape for shape in document["shapes"]) else "Labelme"


def _read_document(file: Path, document: dict, reading: Reading, line_width: float) -> None:
    path = _find_photo(file, document, reading)
    if path is None:
        return reading.warn_of_no_photo(file)
    photo, shapes = reading.claim(path), read_shapes(file, document, line_width)
    if stamp.KEY in document:
        reading.surveyed.add(file)
        is_copy = path in (file, stamp.photo_copy(file))
        if not is_copy and stamp.file_digest(path) != stamp.photo_digest(document):
            raise BadFile(file, stamp.OTHER_PHOTO)
    return add_drawing(reading, file, photo, frame(document, photo, shapes.values()), shapes.items())


def read_shapes(file: Path, document: dict, line_width: float) -> dict[str, Shape | Skipped]:
    """Each shape under the words that say where it stands in the file."""
    shapes = {}
    for number, entry in enumerate(document["shapes"], start=1):
        with parsing(file, f"shape {number}: "):
            shapes[f"shape {number}"] = _read_shape(file, entry, line_width)
    return shapes


def stated_photo(file: Path, document: dict) -> Path:
    stated = PureWindowsPath(document.get("imagePath") or document.get("imageName") or "")
    return Path(os.path.normpath(file.parent / stated.as_posix()))


def _find_photo(file: Path, document: dict, reading: Reading) -> Path | None:
    """People rename a photo and its JSON together, so the file's own name counts before `imagePath`."""
    folder = reading.folder
    stated = PureWindowsPath(document.get("imagePath") or document.get("imageName") or "")
    names_an_image = stated.suffix.lower() in IMAGE_SUFFIXES
    named = stated_photo(file, document)
    if stamp.KEY in document and folder.holds(named):  # a survey's photos lie apart from their labels
        return named
    key, stated_key = folder.key(file), folder.key(named)
    exists = names_an_image and not stated.drive and folder.holds(named)
    if exists and stated_key == key and named in folder.photos:
        return named
    photo = folder.photo_for(file) or folder.image_beside(file)
    if photo is None and key not in folder.excluded_keys and stated_key not in folder.excluded_keys:
        # After renumbering, the old name may be that of another photo, with a label file of its own.
        if names_an_image and (stated_key == key or not folder.holds(file.with_stem(stated.stem))):
            photo = named if exists else folder.photo_for(file, stated_key)
        if photo is None and document.get("imageData"):
            photo = file
    return photo


def frame(document: dict, photo: PhotoFile, shapes: Iterable[Shape | Skipped]) -> tuple[int, int]:
    """Early files state no size. They are taken as upright unless only the stored frame holds them."""
    height, width = int(document.get("imageHeight") or 0), int(document.get("imageWidth") or 0)
    if min(height, width) > 0:
        return height, width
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
