"""Masks from any tool, which need not have photos, read as the data set readers read them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cbsnet.data.classes import Numbering, number_classes
from cbsnet.data.images import BadFile, read_photo, turned
from cbsnet.data.readers.folder import Folder
from cbsnet.data.readers.mask_files import Scan, scan_mask
from cbsnet.data.readers.masks import MaskLabels, Raster
from cbsnet.data.readers.reading import PhotoFile, Settings, parsing
from cbsnet.data.sample import Mask, Photo
from cbsnet.inspection.names import unique_names


@dataclass(frozen=True)
class MaskFile:
    path: Path
    name: str  # its path below the folder given
    folder: Folder


@dataclass
class MaskSet:
    rasters: dict[MaskFile, Raster] = field(default_factory=dict)
    failures: list[BadFile] = field(default_factory=list)
    assumed: dict[str, str] = field(default_factory=dict)  # the classes read into values that nothing names
    numbering: Numbering = field(init=False)


def open_masks(paths: Sequence[Path], classes: Sequence[str] | None, skipped: Path | None = None) -> MaskSet:
    """The masks at or below these paths, apart from those below `skipped`."""
    masks, scans = MaskSet(), dict[MaskFile, Scan]()
    for file in _find(paths, skipped, masks.failures):
        try:
            scans[file] = scan_mask(file.path)
        except BadFile as failure:
            masks.failures.append(failure)
    named = MaskLabels(list(scans.values()), Settings(classes, label_map={}, line_width=0))
    for file, scan in scans.items():
        try:
            with parsing(file.path):
                masks.rasters[file] = Raster(file.path, scan, named.of(file.path, scan, file.folder), None)
        except BadFile as failure:
            masks.failures.append(failure)
    labels = set().union(*(raster.labels for raster in masks.rasters.values()))
    masks.assumed, masks.numbering = named.meanings.assumed, number_classes(labels, classes, {})
    return masks


def _find(paths: Sequence[Path], skipped: Path | None, failures: list[BadFile]) -> list[MaskFile]:
    found: dict[Path, MaskFile] = {}
    folders: dict[Path, Folder] = {}  # a shell's *.png names thousands of files in one
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - links keep their names
        if path.is_dir():
            folder = Folder(path, exclude=())
            files = [
                file
                for file in _masks_in(folder)
                if not skipped or skipped.resolve() not in file.resolve().parents
            ]
            found |= {file: MaskFile(file, folder.relative(file), folder) for file in files}
            if not files:
                failures.append(BadFile(given, "the folder holds no masks"))
        elif path.exists():
            folders[path.parent] = folders.get(path.parent) or Folder(path, exclude=())
            found[path] = MaskFile(path, path.name, folders[path.parent])
        else:
            failures.append(BadFile(given, "there is no such file or folder"))
    names = unique_names({path: file.name for path, file in found.items()})
    return [replace(file, name=names[path]) for path, file in found.items()]


def _masks_in(folder: Folder) -> list[Path]:
    """Every image but the photos of masks that lie in the same tree."""
    masked = {folder.key(mask) for mask in folder.masks}
    others = [path for key, paths in folder.photos_by_key.items() if key not in masked for path in paths]
    return sorted([*folder.masks, *others, *folder.files(".mat")])


def read_mask(masks: MaskSet, file: MaskFile) -> Mask:
    raster = masks.rasters[file]
    if unknown := sorted(raster.labels - masks.numbering.numbers.keys()):
        raise BadFile(file.path, f"holds {', '.join(unknown)}, which the classes given do not name")
    return raster.mask(masks.numbering)


def read_pair(
    masks: MaskSet, file: MaskFile, photos: Folder | None
) -> tuple[Mask, Photo | None, Path | None]:
    """A mask and, given their folder, its photo and that photo's path. Both are upright."""
    mask = read_mask(masks, file)
    if photos is None:
        return mask, None, None
    path = photos.photo_for(photos.root / file.name, file.folder.key(file.path))
    if path is None or path.samefile(file.path):
        raise BadFile(file.path, f"no photo in {photos.root} has its name")
    photo = PhotoFile.at(path)
    if mask.shape not in (photo.size, photo.stored_size):
        sizes = f"is {mask.shape[1]}×{mask.shape[0]} but {path} is {photo.size[1]}×{photo.size[0]}"
        raise BadFile(file.path, f"the mask {sizes}")
    # Some tools draw a mask on the photo as it is stored, ignoring its EXIF orientation.
    return mask if mask.shape == photo.size else turned(mask, photo.orientation), read_photo(path), path
