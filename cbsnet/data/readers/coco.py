"""COCO's instance files: polygons, and run lengths as a list or a string."""

import json
import os
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from cbsnet.data.readers import naming
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.outlines import Skipped, add_drawing, too_short
from cbsnet.data.readers.reading import Reading, Settings, as_label, parsing, read_text, within_limit
from cbsnet.data.readers.shapes import CocoPolygon, RunLengths, Shape, as_points, bounds_of


def read_coco(folder: Folder, settings: Settings) -> Reading:
    reading = Reading(folder, "COCO")
    for file in folder.files(".json"):
        with reading.noting_errors(), parsing(file):
            if _is_of_another_kind(within_limit(file).read_bytes()):
                continue
            document = json.loads(read_text(file), object_hook=_packed)
            if not (isinstance(document, dict) and {"images", "categories"} <= document.keys()):
                continue
            if "annotations" not in document:
                reading.warn(file, "lists photos but no annotations; not read")
            elif any("segments_info" in annotation for annotation in document["annotations"]):
                reading.warn(file, "is in COCO's panoptic format; not read")
            else:
                _read_document(file, document, reading)
    return reading


def _is_of_another_kind(content: bytes) -> bool:
    return bool(content) and b'"images"' not in content and b'"annotations"' not in content


def _packed(entry: dict) -> dict:
    """One file holds a whole set, and as lists its corners would take four times the memory."""
    entry.pop("bbox", None)
    rings = entry.get("segmentation")
    if isinstance(rings, list) and all(isinstance(ring, list) for ring in rings):
        with suppress(TypeError, OverflowError):  # named when the annotation is read
            entry["segmentation"] = [array("d", ring) for ring in rings]
    return entry


def _read_document(file: Path, document: dict, reading: Reading) -> None:
    names = {str(category["id"]): as_label(category["name"]) for category in document["categories"]}
    annotations = defaultdict(list)
    for annotation in document.pop("annotations"):  # so that each is freed once it is read
        annotations[str(annotation["image_id"])].append(annotation)
    ids = [str(image["id"]) for image in document["images"]]
    if len(set(ids)) < len(ids):
        raise ValueError("several images have the same id, so their annotations cannot be told apart")
    for image_id in annotations.keys() - ids:
        reading.warn(file, f"annotations of image {image_id}, which is not among its images; left out")
    for image_id, image in zip(ids, document["images"], strict=True):
        with reading.noting_errors(), parsing(file, f"image {image_id}: "):
            _read_image(file, image, annotations.pop(image_id, []), names, reading)


def _read_image(
    file: Path, image: dict, annotations: list[dict], names: Mapping[str, str], reading: Reading
) -> None:
    stated = PureWindowsPath(image["file_name"])
    path = _find_photo(file, stated, reading.folder)
    if path is None:
        return reading.warn_of_no_photo(file.parent / stated.name)
    photo = reading.claim(path)
    size = (int(image.get("height") or photo.size[0]), int(image.get("width") or photo.size[1]))
    shapes = []
    for index, annotation in enumerate(annotations):
        where = f"annotation {annotation.get('id', index)} of {stated.name}"
        with parsing(file, f"{where}: "):
            if (label := names.get(str(annotation["category_id"]))) is None:
                raise ValueError(f"category {annotation['category_id']} is not among the categories")
            shapes += [(where, shape) for shape in read_shapes(label, annotation, index, size)]
    if not annotations:
        reading.warn(path, "is listed without annotations; taken as free of defects")
    return add_drawing(reading, file, photo, size, shapes, naming.part_named([file.stem]))


def _find_photo(file: Path, stated: PureWindowsPath, folder: Folder) -> Path | None:
    for base in (file.parent, folder.root):
        if folder.holds(path := Path(os.path.normpath(base / stated.as_posix()))):
            return path
    # Where several folders hold this name, those that the path and the file's name mention are meant.
    part = [file.stem] if naming.part_named([file.stem]) else []
    return folder.photo_for(file.parent.joinpath(*part, *stated.parts[bool(stated.anchor) :]))


def read_shapes(label: str, annotation: dict, group: int, size: tuple[int, int]) -> Iterator[Shape | Skipped]:
    outline = annotation.get("segmentation")
    if not outline:
        raise ValueError("it is a box without an outline; export the labels for segmentation")
    if isinstance(outline, dict):
        yield _read_runs(label, outline, size)
        return
    for ring in outline if isinstance(outline[0], list | array) else [outline]:
        points = as_points(ring)
        if len(points) < 3:
            yield too_short(label, points)
        else:
            yield CocoPolygon(label=label, group=group, points=points, bounds=bounds_of(points, margin=1))


def _read_runs(label: str, outline: dict, size: tuple[int, int]) -> Shape | Skipped:
    (height, width), counts = outline["size"], outline["counts"]
    if (height, width) != size:
        raise ValueError(f"its mask is {width}×{height} but its image is {size[1]}×{size[0]}")
    lengths = _unpacked(counts) if isinstance(counts, str) else np.array(counts, np.int64)
    if lengths.sum() != height * width or lengths.min() < 0:
        raise ValueError("its run lengths do not add up to the size of the image")
    ends, inside = lengths.cumsum(), (np.arange(len(lengths)) % 2 == 1) & (lengths > 0)
    if not inside.any():
        return Skipped(label, "is an empty mask")
    (lefts, tops), (rights, bottoms) = (np.divmod(at[inside], height) for at in (ends - lengths, ends - 1))
    top, bottom = (tops.min(), bottoms.max() + 1) if (lefts == rights).all() else (0, height)
    bounds = int(top), int(lefts[0]), int(bottom), int(rights[-1]) + 1
    return RunLengths(label=label, ends=ends.astype(np.int32), height=height, bounds=bounds)


def _unpacked(text: str) -> NDArray[np.int64]:
    """A character holds five bits of a signed number, and a sixth that says whether more follow."""
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - ord("0")
    lasts = np.flatnonzero(codes & 32 == 0)
    if not len(lasts) or lasts[-1] != len(codes) - 1:
        raise ValueError("its run lengths are cut off")
    digits = np.diff(lasts, prepend=-1)
    firsts = lasts - digits + 1
    places = np.arange(len(codes)) - np.repeat(firsts, digits)
    numbers = np.add.reduceat((codes & 31) << 5 * places, firsts) - ((codes[lasts] >> 4) << 5 * digits)
    for start in (1, 2):  # from the fourth on, a number is the change from the run two before
        numbers[start::2] = numbers[start::2].cumsum()
    return numbers
