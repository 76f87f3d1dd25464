"""YOLO's segmentation labels: a line for each polygon, with its corners as fractions of the photo."""

from pathlib import Path

import numpy as np

from cbsnet.data.classes import class_key
from cbsnet.data.images import BadFile
from cbsnet.data.readers import naming
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.legends import Legend, Legends, is_legend
from cbsnet.data.readers.outlines import Skipped, add_drawing, polygon
from cbsnet.data.readers.reading import Reading, Settings, parsing, read_text
from cbsnet.data.readers.shapes import Shape, as_points
from cbsnet.data.sample import DEFAULT_CLASSES

_BOX_FIELDS = 5
_MOST_OVERHANG = 0.5  # of the photo; corners farther out are no fractions


def read_yolo(folder: Folder, settings: Settings) -> Reading:
    reading, legends, unnamed = Reading(folder, "YOLO"), Legends(folder, first=0), []
    assumed = {str(number): name for number, name in enumerate(settings.classes or DEFAULT_CLASSES[1:])}
    mapped = {key: key for key in settings.label_map if key.isdecimal()}
    for file in folder.files(".txt"):
        with reading.noting_errors():
            if is_legend(file):
                continue
            if path := folder.photo_for(file) or folder.image_beside(file):
                reading.claimed.add(path)
                unnamed += [] if legends.of(file) else [file]
                _read_file(file, path, {**(legends.of(file) or assumed), **mapped}, reading)
            elif "mask" in map(naming.folder_role, folder.folders(file)):
                reading.warn_of_no_photo(file)
    if unnamed and not settings.classes and not mapped:
        order = ", ".join(f"{number} = {class_key(name)}" for number, name in assumed.items())
        reading.warn(unnamed[0], f"no data.yaml or classes.txt names the classes; read as {order}")
    return reading


def _read_file(file: Path, path: Path, legend: Legend, reading: Reading) -> None:
    photo, shapes = reading.claim(path), []
    lines = [line.split() for line in read_text(file).splitlines()]
    if {len(fields) for fields in lines if fields} == {_BOX_FIELDS}:
        raise BadFile(file, "it holds boxes, not outlines; export the labels for segmentation")
    for number, fields in enumerate(lines, start=1):
        if fields:
            with parsing(file, f"line {number}: "):
                shapes.append((f"line {number}", _read_line(fields, legend, photo.size)))
    add_drawing(reading, file, photo, photo.size, shapes)


def _read_line(fields: list[str], legend: Legend, size: tuple[int, int]) -> Shape | Skipped:
    try:
        numbers = np.array(fields, dtype=np.float64)
    except ValueError:
        raise ValueError("it is not numbers with decimal points, separated by spaces") from None
    if numbers[0] < 0 or not numbers[0].is_integer():
        raise ValueError(f"it starts with {fields[0]}, which is no class number")
    label = legend.get(number := str(int(numbers[0])), number)
    if len(numbers) == _BOX_FIELDS:
        return Skipped(label, "is a box, or a polygon of 2 points")
    corners = as_points(numbers[1:])
    if np.abs(corners - 0.5).max(initial=0) > 0.5 + _MOST_OVERHANG:
        raise ValueError("the corners are not fractions of the photo's size, from 0 to 1")
    # A corner that was a whole pixel before it was divided must not fall just short of that pixel.
    return polygon(label, corners * size[::-1] + 0.01)
