"""The files in which tools say what the numbers and colours in their labels stand for."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from cbsnet.data.classes import IGNORED, class_key
from cbsnet.data.readers import naming
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.reading import as_label, parsing, read_text
from cbsnet.data.sample import BACKGROUND

Legend = Mapping[str, str]  # class names by number ("2") or colour ("#808080")

_LISTS = ("class_names.txt", "label_names.txt", "classes.txt", "labels.txt", "obj.names", "classes.names")
_TABLES = ("mask_color_map.json", "mask_grayscale_map.json", "labelmap.txt", "_classes.csv")


def hex_colour(levels: Iterable[int]) -> str:
    return "#" + bytes(levels).hex()


def is_legend(path: Path) -> bool:
    return path.name.lower() in (*_LISTS, *_TABLES)


class Legends:
    """Finds the legend nearest above a label file. A plain list of names starts at `first`."""

    def __init__(self, folder: Folder, first: int) -> None:
        self._folder, self._first = folder, first
        self._legends: dict[tuple[str, ...], Legend] = {}
        self._files: dict[tuple[str, ...], list[Path]] = {}
        named = filter(is_legend, folder.files(".json", ".csv", ".txt", ".names"))
        settings = folder.files(".yaml", ".yml")  # YOLO's, which count defects from 0
        for path in (*settings, *named) if first == 0 else named:
            self._files.setdefault(folder.folders(path), []).append(path)
        above = folder.root.parent / "data.yaml"
        if first == 0 and naming.part_named([folder.root.name]) and above.is_file():  # one part was given
            self._files.setdefault((), []).append(above)

    def of(self, label_file: Path) -> Legend:
        return self._in(self._folder.folders(label_file))

    def _in(self, folders: tuple[str, ...]) -> Legend:
        if folders not in self._legends:
            own = next(filter(None, map(self._read, self._files.get(folders, ()))), None)
            self._legends[folders] = own or (self._in(folders[:-1]) if folders else {})
        return self._legends[folders]

    def _read(self, path: Path) -> Legend:
        with parsing(path):
            return {
                key: as_label(name) for key, name in self._parse(path.name.lower(), read_text(path)).items()
            }

    def _parse(self, name: str, text: str) -> Legend:
        lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
        if name.endswith((".yaml", ".yml")):
            return _yolo_names(yaml.load(text, yaml.BaseLoader))  # every value stays text
        if name.endswith(".json"):  # X-AnyLabeling
            return {
                str(value) if isinstance(value, int) else hex_colour(value): label
                for label, value in json.loads(text)["colors"].items()
            }
        if name.endswith(".csv"):
            return _roboflow_names(lines)
        if name == "labelmap.txt":  # CVAT
            rows = [line.split(":") for line in lines]
            colours = {hex_colour(map(int, row[1].split(","))): row[0] for row in rows if row[1:]}
            return self._numbered([row[0] for row in rows]) | colours
        return self._numbered(lines)

    def _numbered(self, names: list[str]) -> dict[str, str]:
        if names and class_key(names[0]) == IGNORED:  # Labelme gives it the number -1
            names = names[1:]
        first = 0 if names and class_key(names[0]) == BACKGROUND else self._first
        return {str(number): name for number, name in enumerate(names, start=first)}


def _roboflow_names(lines: list[str]) -> Legend:
    rows = [row for row in csv.reader(lines[1:], skipinitialspace=True) if any(row)]
    if not all(len(row) > 1 and row[0].strip().isdecimal() for row in rows):
        raise ValueError("each row must be a whole pixel value, a comma and a class name")
    return {str(int(value)): name for value, name, *_ in rows}


def _yolo_names(settings: object) -> Legend:
    names = settings.get("names", {}) if isinstance(settings, dict) else {}
    if isinstance(names, str):
        raise ValueError("`names` is neither a list nor a table of numbers and names")
    return {
        str(number): name for number, name in (names.items() if isinstance(names, dict) else enumerate(names))
    }
