"""Writing a photo's predictions for Labelme, and never over a person's work."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from cbsnet.data.images import BadFile, open_image, orientation
from cbsnet.data.readers import stamp
from cbsnet.data.readers.labelme import read_document
from cbsnet.data.readers.reading import parsing
from cbsnet.data.sample import Photo
from cbsnet.files import atomic_path, write_text

_LABELME_VERSION = "5.5.0"
_COPY_COMMENT = b"A copy made by cbsnet inspect"
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")  # of the photos that Labelme lists


def image_path(file: Path, photo: Path, image: Image.Image) -> str:
    """The way from a label file to its photo, or to a copy if Labelme would not show that as we do."""
    is_jpeg = image.format in ("JPEG", "MPO")
    is_plain = image.mode in ("RGB", "L") and (is_jpeg or image.format in ("PNG", "BMP", "TIFF", "WEBP"))
    is_turned_alike = (is_jpeg and "exif" in image.info) or orientation(image) == 1
    here, there = file.parent.resolve(), photo.parent.resolve() / photo.name
    if is_plain and is_turned_alike and photo.suffix.lower() in _SUFFIXES and here.anchor == there.anchor:
        return Path(os.path.relpath(there, here)).as_posix()
    return stamp.photo_copy(file).name


def write_label_file(
    file: Path, path: str, photo: Photo, digest: str, classes: Sequence[str], shapes: Iterable[dict]
) -> None:
    """`path` is from `image_path`, and `classes` are the defects that the model looks for."""
    document = {
        "version": _LABELME_VERSION,
        "flags": {"checked": False},
        "shapes": list(shapes),
        "imagePath": path,
        "imageData": None,
        "imageHeight": photo.shape[0],
        "imageWidth": photo.shape[1],
    }
    text = json.dumps(stamp.stamped(document, digest, classes))
    if _is_replaceable(file):  # a person may have saved it since the survey began
        write_text(file, text)
        _remove_copy(copy := stamp.photo_copy(file))
        if path == copy.name and not copy.exists():
            with atomic_path(copy) as partial:
                Image.fromarray(photo).save(partial, quality=95, subsampling=0, comment=_COPY_COMMENT)


def remove_if_untouched(file: Path) -> None:
    if file.exists() and _is_replaceable(file):
        _remove_copy(stamp.photo_copy(file))
        file.unlink()


def _remove_copy(copy: Path) -> None:
    """Only one that a survey made: people move their photos beside their labels."""
    with suppress(BadFile):
        with open_image(copy) as image:
            is_ours = image.info.get("comment") == _COPY_COMMENT
        if is_ours:
            copy.unlink()


def _is_replaceable(file: Path) -> bool:
    with suppress(BadFile), parsing(file):
        return not file.exists() or stamp.is_untouched(read_document(file))
    return False
