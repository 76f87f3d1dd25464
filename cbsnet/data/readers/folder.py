"""The files of a data set, sorted into photos and masks, and the photo that each label file is for."""

import os
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from PIL import Image

from cbsnet.data.images import IMAGE_SUFFIXES, BadFile, find_files, open_image
from cbsnet.data.readers import naming
from cbsnet.errors import UserError


class Folder:
    """Given a file in place of a folder, it lists the files that may belong with that one."""

    def __init__(self, given: Path, exclude: Sequence[str]) -> None:
        self.root, files = _list_files(Path(os.path.abspath(given)))  # noqa: PTH100 - links keep their names
        self._below = len(os.path.join(self.root, ""))  # noqa: PTH118
        self._folders: dict[str, tuple[str, ...]] = {}
        matches = {pattern: self._matching(files, pattern) for pattern in exclude}
        self.idle_patterns = [pattern for pattern in exclude if not matches[pattern]]
        self._excluded: set[Path] = set().union(*matches.values())
        self.excluded_keys = {self.key(path) for path in self._excluded}
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for path in files:
            if path not in self._excluded:
                self._by_suffix[path.suffix.lower()].append(path)
        self._sort_images(self.files(*sorted(IMAGE_SUFFIXES)))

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

    def key(self, path: Path) -> str:
        """Labelme exports each photo to a folder of its name, as `img.png` and `label.png`."""
        return naming.pairing_key(path.stem) or naming.pairing_key(path.parent.name.removesuffix("_json"))

    def photo_for(self, label_file: Path, key: str | None = None) -> Path | None:
        """The nearest photo with the name of this label file, or with the given key."""
        return self._nearest(self.photos_by_key.get(key or self.key(label_file), ()), label_file)

    def image_beside(self, label_file: Path) -> Path | None:
        """An image with this very name next to a label file, whatever their folder is called."""
        others = self._others_by_key.get(self.key(label_file), ())
        return next((path for path in others if path.with_suffix("") == label_file.with_suffix("")), None)

    def object_map_for(self, mask: Path) -> Path | None:
        """VOC's map of the instances in a class mask."""
        others = self._others_by_key.get(self.key(mask), ())
        names = ("segmentationobject", "segmentationobjectpng")
        return self._nearest([path for path in others if naming.normal(path.parent.name) in names], mask)

    def _nearest(self, images: Sequence[Path], label_file: Path) -> Path | None:
        here = self.folders(label_file)
        part = naming.part_named(here)
        if part:
            images = [path for path in images if naming.part_named(self.folders(path)) in (part, None)]
        if len(images) < 2:
            return next(iter(images), None)
        ranked = sorted((self.distance(path, label_file), path) for path in images)
        if ranked[0][0] == ranked[1][0]:
            first, second = (self.relative(path) for _, path in ranked[:2])
            raise BadFile(label_file, f"could be for {first} or {second}; remove or exclude one of them")
        return ranked[0][1]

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

    def _matching(self, files: Sequence[Path], pattern: str) -> set[Path]:
        pattern = naming.normal(str(pattern)).replace("\\", "/").rstrip("/")

        def names(path: Path) -> list[str]:
            relative = self.relative(path)
            return [path.stem, path.name, relative, relative.removesuffix(path.suffix), *self.folders(path)]

        return {
            path
            for path in files
            if any(name == pattern or fnmatchcase(name, pattern) for name in map(naming.normal, names(path)))
        }

    def _sort_images(self, images: Sequence[Path]) -> None:
        self.masks: list[Path] = []
        self.photos_by_key: dict[str, list[Path]] = defaultdict(list)
        self._others_by_key: dict[str, list[Path]] = defaultdict(list)
        keys = [self.key(path) for path in images]
        roles = [self._named_role(path) for path in images]
        unnamed = self._unnamed_masks(images, keys, roles)
        for path, key, role in zip(images, keys, roles, strict=True):
            role = "mask" if unnamed and path in unnamed else role or "photo"
            (self.photos_by_key if role == "photo" else self._others_by_key)[key].append(path)
            if role == "mask":
                self.masks.append(path)

    def _named_role(self, path: Path) -> naming.Role | None:
        by_folder = next(filter(None, map(naming.folder_role, reversed(self.folders(path)))), None)
        return by_folder if by_folder == "derived" else naming.stem_role(path.stem) or by_folder

    def _unnamed_masks(
        self, images: Sequence[Path], keys: Sequence[str], roles: Sequence[naming.Role | None]
    ) -> set[Path]:
        """Where images share a name and no name says which is the mask, their content does.

        The files of one type in one folder are of a kind, so a few of them stand for all.
        """
        shelves: dict[tuple, dict[str, Path]] = defaultdict(dict)
        named = {key for key, role in zip(keys, roles, strict=True) if role == "mask"}
        for path, key, role in zip(images, keys, roles, strict=True):
            if key not in named and role != "derived" and role != "mask":
                shelves[self.folders(path), path.suffix.lower()][key] = path
        twins: dict[str, list[tuple]] = defaultdict(list)
        for shelf, files in shelves.items():
            for key in files:
                twins[key].append(shelf)
        groups = {tuple(group) for group in twins.values() if len(group) > 1}
        likeness = {shelf: _mask_likeness(list(shelves[shelf].values())) for shelf in set().union(*groups)}
        return {
            path
            for shelf in {
                shelf
                for group in groups
                for shelf in group
                if likeness[shelf] > min(likeness[other] for other in group)
            }
            for path in shelves[shelf].values()
        }


def _list_files(given: Path) -> tuple[Path, list[Path]]:
    if given.is_dir():
        return given, find_files(given)
    if not given.exists():
        raise UserError(f"there is no file or folder at {given}")

    def is_of_layout(name: str) -> bool:
        return bool(naming.folder_role(name) or naming.part_named([name]))

    root = given.parent
    for _ in range(2):  # as deep as `images/train`
        if root.name and is_of_layout(root.name) and len(naming.place((root.name,))) < 2:
            root = root.parent
    return root, find_files(root, enter=is_of_layout)


def _mask_likeness(files: Sequence[Path]) -> int:
    """0 for photos, 1 for JPEGs that look like masks, 2 for such files that are saved without loss."""
    return max(map(_likeness, files[:: len(files) // 3 + 1]))


def _likeness(path: Path) -> int:
    try:
        with open_image(path) as image:
            small = image.resize((128, 128), Image.Resampling.NEAREST)
            counts = small.convert("L").histogram()
            is_flat = sum(sorted(counts)[-8:]) > 0.9 * sum(counts)
            if image.format != "JPEG":
                return 2 * is_flat
            return int(is_flat and counts[0] + counts[255] > 0.5 * sum(counts))
    except BadFile:
        return 0  # reported when it is read
