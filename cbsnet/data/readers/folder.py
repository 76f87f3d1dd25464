"""The files of a data set, sorted into photos and masks, and the photo that each label file is for."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cbsnet.data.images import IMAGE_SUFFIXES, BadFile, find_files
from cbsnet.data.readers import naming
from cbsnet.data.readers.exclusion import excluded_files
from cbsnet.data.readers.namesakes import MANY, Namesakes
from cbsnet.data.readers.roles import Shelf, shelf_roles
from cbsnet.errors import UserError

_TEXT_LABELS = (".json", ".txt")
_OBJECT_FOLDERS = ("segmentationobject", "segmentationobjectpng")
_LAYOUT_FOLDERS = ("default", "json", "jsons")  # CVAT's only part, and where people move Labelme's files


class Folder:
    """Given a file in place of a folder, it lists the files that may belong with that one."""

    def __init__(self, given: Path, exclude: Sequence[str]) -> None:
        self.root, files = _list_files(Path(os.path.abspath(given)))  # noqa: PTH100 - links keep their names
        self._below = len(os.path.join(self.root, ""))  # noqa: PTH118
        self._folders: dict[str, tuple[str, ...]] = {}
        self._excluded, self.idle_patterns = excluded_files(files, exclude, self.relative)
        self.excluded_keys = {self.key(path) for path in self._excluded}
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for path in files:
            if path not in self._excluded:
                self._by_suffix[path.suffix.lower()].append(path)
        self.masks: list[Path] = []
        self.photos_by_key: dict[str, list[Path]] = {}
        self.photos: set[Path] = set()
        self._others_by_key: dict[str, list[Path]] = {}
        self._object_maps_by_key: dict[str, list[Path]] = {}
        self._namesakes: dict[Path, Namesakes] = {}  # by the first of them
        self._places: set[frozenset[str]] = set()  # that hold photos
        self._sort_images(self.files(*sorted(IMAGE_SUFFIXES)))
        self._labelled_places = {
            self._place(file) for file in self.files(*_TEXT_LABELS) if self.key(file) in self.photos_by_key
        }

    def files(self, *suffixes: str) -> list[Path]:
        return [path for suffix in suffixes for path in self._by_suffix[suffix]]

    def holds(self, path: Path) -> bool:
        """Whether a path that a label file states leads to a file that is not excluded."""
        return path not in self._excluded and os.path.isfile(path)  # noqa: PTH113 - never raises

    def relative(self, path: Path) -> str:
        text = str(path)
        inside = text.startswith(os.path.join(self.root, ""))  # noqa: PTH118 - far quicker than pathlib
        return (text[self._below :] if inside else os.path.relpath(text, self.root)).replace(os.sep, "/")

    def folders(self, path: Path) -> tuple[str, ...]:
        """The folders between the root and a file."""
        parent = str(path).rpartition(os.sep)[0]
        if parent not in self._folders:
            self._folders[parent] = tuple(self.relative(path).split("/")[:-1])
        return self._folders[parent]

    def _place(self, path: Path) -> frozenset[str]:
        return naming.place(self.folders(path))

    def key(self, path: Path) -> str:
        return naming.pairing_key(path.stem) or naming.pairing_key(self.home(path))

    def home(self, path: Path) -> str:
        """The folder that names a file called just `img` or `label`, as in Labelme's exports, if one does."""
        names = (name for name in reversed(self.folders(path)) if naming.place((name,)))
        return next(names, "").removesuffix("_json")

    def photo_for(self, label_file: Path, key: str | None = None) -> Path | None:
        """The nearest photo with the name of this label file, or with the given key."""
        for name in naming.photo_keys(key or self.key(label_file), label_file.stem):
            if name in self.photos_by_key:
                return self._nearest(self.photos_by_key[name], label_file)
        return None

    def image_beside(self, label_file: Path) -> Path | None:
        """An image with this very name next to a label file, whatever their folder is called."""
        others = self._near(self._others_by_key.get(self.key(label_file), ()), label_file)
        beside = (path for path in others if path.with_suffix("") == label_file.with_suffix(""))
        return min(beside, default=None)

    def object_map_for(self, mask: Path) -> Path | None:
        """VOC's map of the instances in a class mask."""
        maps = self._object_maps_by_key.get(self.key(mask))
        return self._nearest(maps, mask) if maps else None

    def _near(self, images: Sequence[Path], label_file: Path) -> Sequence[Path]:
        if len(images) < MANY:
            return images
        if images[0] not in self._namesakes:
            self._namesakes[images[0]] = Namesakes(images, self._place)
        return self._namesakes[images[0]].near(self._place(label_file))

    def _nearest(self, images: Sequence[Path], label_file: Path) -> Path | None:
        images, here = self._near(images, label_file), self.folders(label_file)
        part = naming.part_named(here)
        if part:
            images = [path for path in images if naming.part_named(self.folders(path)) in (part, None)]
        if (place := naming.place(here)) and place in self._places:  # not a namesake from another site
            images = [path for path in images if place <= self._place(path)]
        if len(images) > 1:
            ranked = sorted((self.distance(path, label_file), path) for path in images)
            images = [path for _, path in ranked]
            if ranked[0][0] == ranked[1][0]:
                first, second = map(self.relative, images[:2])
                raise BadFile(label_file, f"could be for {first} or {second}; remove or exclude one of them")
        return images[0] if images and not self._is_of_another_site(images[0], label_file) else None

    def _is_of_another_site(self, photo: Path, label_file: Path) -> bool:
        """A folder of photos that has its own label files takes none from an unrelated folder."""
        if label_file.suffix.lower() not in _TEXT_LABELS:
            return False
        there, here = self._place(photo), self._place(label_file)
        return bool(here and there) and here.isdisjoint(there) and there in self._labelled_places

    def distance(self, photo: Path, label_file: Path) -> tuple[bool, int, int, bool]:
        """Orders the photos that a label file could be for, and the label files of one photo."""
        here, there = self.folders(label_file), self.folders(photo)
        shared = sum(here[:depth] == there[:depth] for depth in range(1, len(here) + 1))
        stem = naming.normal(label_file.stem)
        return (
            naming.normal(photo.stem) not in stem,
            len(naming.place(here) ^ naming.place(there)),
            len(here) + len(there) - 2 * shared,
            naming.normal(photo.name) not in stem,
        )

    def _sort_images(self, images: Sequence[Path]) -> None:
        shelves: dict[Shelf, list[Path]] = {}
        keys: dict[Shelf, list[str]] = defaultdict(list)
        stems = {naming.normal(path.stem) for path in images}
        for path in images:
            shelf = Shelf(self.folders(path), path.suffix.lower(), naming.stem_role(path.stem, stems))
            shelves.setdefault(shelf, []).append(path)
            keys[shelf].append(self.key(path))
        namesakes = defaultdict(list)
        for shelf, own_keys in keys.items():
            for key in own_keys:
                namesakes[key].append(shelf)
        for shelf, role in shelf_roles(shelves, set(map(frozenset, namesakes.values()))).items():
            by_key = self.photos_by_key if role == "photo" else self._others_by_key
            if role == "derived" and naming.normal(shelves[shelf][0].parent.name) in _OBJECT_FOLDERS:
                by_key = self._object_maps_by_key
            for key, path in zip(keys[shelf], shelves[shelf], strict=True):
                by_key.setdefault(key, []).append(path)
            if role == "mask":
                self.masks += shelves[shelf]
            if role == "photo":
                self.photos.update(shelves[shelf])
                self._places.add(naming.place(shelf.folders))


def _list_files(given: Path) -> tuple[Path, list[Path]]:
    if given.is_dir():
        return given, find_files(given)
    if not given.exists():
        raise UserError(f"there is no file or folder at {given}")
    if given.suffix.lower() in (".yaml", ".yml"):
        return _list_files(given.parent)

    def is_of_layout(name: str) -> bool:
        return bool(naming.folder_role(name) or naming.part_named([name])) or name.lower() in _LAYOUT_FOLDERS

    root = given.parent
    for _ in range(2):  # as deep as `images/train`
        if root.name and is_of_layout(root.name) and len(naming.place((root.name,))) < 2:
            root = root.parent
    return root, find_files(root, enter=is_of_layout)
