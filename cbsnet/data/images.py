"""Finding and decoding image files, as cameras and editors save them."""

import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from cbsnet.data.sample import Photo
from cbsnet.errors import UserError

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic", ".heif"}
)
MAX_PIXELS = 500_000_000
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap height and width

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # open_image has its own limit, with a message that names the file


class BadFile(UserError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def find_files(folder: Path) -> list[Path]:
    """Every file below a folder, sorted, without the hidden ones that systems leave there."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        visited.add(here.resolve())
        folders[:] = sorted(
            name for name in folders if not _is_hidden(name) and (here / name).resolve() not in visited
        )
        files += [here / name for name in names if not _is_hidden(name)]
    return sorted(files, key=str)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def find_images(folder: Path) -> list[Path]:
    return [path for path in find_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image without decoding it. Whatever is wrong with the file becomes a BadFile."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning), Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                limit = f"the limit of {MAX_PIXELS // 1_000_000} megapixels"
                raise BadFile(path, f"{image.width}×{image.height} is over {limit}; cut it into parts")
            yield image
    except UnidentifiedImageError:
        raise BadFile(path, "not an image" if path.stat().st_size else "the file is empty") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise BadFile(path, cause) from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to an opened image: 1 if none."""
    # Pillow turns TIFFs by itself, and would decode a whole PNG to look for EXIF after its pixels.
    if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
        return 1
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size if orientation(image) in _QUARTER_TURNS else (image.height, image.width)


def photo_size(path: Path) -> tuple[int, int]:
    """Upright height and width, from the header alone."""
    with open_image(path) as image:
        return upright_size(image)


def read_photo(path: Path) -> Photo:
    """The photo upright, in 8-bit RGB."""
    with open_image(path) as image:
        if orientation(image) != 1:
            ImageOps.exif_transpose(image, in_place=True)
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))
