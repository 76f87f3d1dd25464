"""The parts that a set's makers put its photos in: by list, by `data.yaml`, or by folder."""

import re
from pathlib import Path, PureWindowsPath

import yaml

from cbsnet.data.images import IMAGE_SUFFIXES
from cbsnet.data.readers import naming
from cbsnet.data.readers.reading import Labelled, Reading, parsing, read_text
from cbsnet.data.sample import PARTS, Part

_FIRST_PATH = re.compile(rf"(.*?)({'|'.join(map(re.escape, sorted(IMAGE_SUFFIXES)))})([\s,]|$)")
_OTHER_TASKS = ("main", "layout", "action")  # VOC's ImageSets for detection and the like


class OfficialParts:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._folder = reading, reading.folder
        self._listed: dict[str, set[Part]] = {}  # by a photo's stem
        self._declared: dict[str, Part] = {}  # by folder
        for file in self._folder.files(".txt"):
            with reading.noting_errors():
                self._read_list(file)
        for file in self._folder.files(".yaml", ".yml") if reading.format == "YOLO" else ():
            with reading.noting_errors(), parsing(file):
                self._read_settings(file)

    def of(self, entry: Labelled) -> Part | None:
        # A survey's photos lie wherever the user keeps them, which may be below a folder named test.
        is_surveyed = entry.label_file in self._reading.surveyed
        folders = () if is_surveyed else self._folder.folders(entry.photo.path)
        by_folder = (
            self._declared_part(folders)
            or naming.part_named(folders)
            or naming.part_named(self._folder.folders(entry.label_file))
        )
        listed = self._listed.get(naming.normal(entry.photo.path.stem), set())
        if len(listed) < 2:
            return entry.part or next(iter(listed), by_folder)
        if by_folder in listed:  # each part has a photo of this name
            return by_folder
        self._reading.warn(entry.photo.path, "is listed for several parts; kept out of training")
        return max(listed, key=PARTS.index)

    def _declared_part(self, folders: tuple[str, ...]) -> Part | None:
        path = f"/{'/'.join(folders)}/"
        return next((part for declared, part in self._declared.items() if declared in path), None)

    def _read_list(self, file: Path) -> None:
        if self._folder.key(file) in self._folder.photos_by_key or len(naming.words(file.stem)) > 2:
            return
        if (part := naming.part_named([file.stem])) and file.parent.name.lower() not in _OTHER_TASKS:
            for line in read_text(file).splitlines():
                self._listed.setdefault(_stem(naming.normal(line.strip())), set()).add(part)

    def _read_settings(self, file: Path) -> None:
        """`path` is usually stale, so a folder counts wherever it lies. One named twice is for training."""
        settings = yaml.load(read_text(file), yaml.BaseLoader)
        for part in PARTS if isinstance(settings, dict) else ():
            stated = settings.get(part) or []
            for path in [stated] if isinstance(stated, str) else stated:
                if folders := [name for name in PureWindowsPath(path).parts if name != ".."]:
                    self._declared.setdefault(f"/{'/'.join(folders[-2:])}/", part)


def _stem(line: str) -> str:
    """A line is a name or a path, which may hold spaces, or the paths of a photo and its mask."""
    path = _FIRST_PATH.match(line)
    return re.split(r"[/\\]", path[1] if path else line)[-1]
