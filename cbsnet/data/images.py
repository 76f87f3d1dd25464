"""Finding and decoding image files, as cameras and editors save them."""

import io
import os
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError
from pillow_heif import register_heif_opener

from cbsnet.data.sample import Photo
from cbsnet.errors import UserError

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".heic", ".heif", ".hif"}
)
MAX_PIXELS = 500_000_000
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found", "THMBNL")
_BAND_PIXELS = 200_000  # converted at a time: they stay in the cache, and no second whole photo is made
# A folder that holds all of one of these is a run or a study. Its plots and copies are no photos.
_OUTPUT_SIGNS = (
    {"config.yaml", "split.json", "tensorboard"},
    {"study.json", "split.json"},
    {"study.json", "runs"},
)

# What each EXIF orientation asks for: swap the axes, then reverse the rows, then reverse the columns.
TURNS = {
    1: (False, False, False),
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # open_image has its own limit, with a message that names the file
warnings.filterwarnings("ignore", category=UserWarning, module="PIL")  # about flawed metadata


class BadFile(UserError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def find_files(
    folder: Path,
    enter: Callable[[str], bool] = lambda name: True,
    unreadable: Callable[[OSError], object] | None = None,
) -> list[Path]:
    """Every file below a folder, sorted, without the hidden ones that systems leave there."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        here = Path(parent)
        is_output = here != folder and any(signs <= {*names, *folders} for signs in _OUTPUT_SIGNS)
        if is_output or here.resolve() in visited:  # or a link back to a folder that is already listed
            folders.clear()
            continue
        visited.add(here.resolve())
        pictures = "report_files" if ".survey" in folders else None  # the rest of a survey may be labels
        folders[:] = sorted(
            name for name in folders if not is_hidden(name) and name != pictures and enter(name)
        )
        files += [here / name for name in names if not is_hidden(name)]
    return sorted(files, key=str)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def find_images(folder: Path) -> list[Path]:
    return [path for path in find_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


@contextmanager
def open_image(path: Path, content: bytes | None = None) -> Iterator[ImageFile.ImageFile]:
    """Open an image without decoding it. Whatever is wrong with it becomes a BadFile.

    `content` is for an image that is embedded in the file at `path`.
    """
    try:
        with Image.open(path if content is None else io.BytesIO(content)) as image:
            if image.width * image.height > MAX_PIXELS:
                limit = f"the limit of {MAX_PIXELS // 1_000_000} megapixels"
                raise BadFile(path, f"{image.width}×{image.height} is over {limit}; cut it into parts")
            yield image
    except UnidentifiedImageError:
        if content is not None:
            raise BadFile(path, "the image embedded in it is damaged") from None
        raise BadFile(path, "not an image" if path.stat().st_size else "the file is empty") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise BadFile(path, cause) from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied to an opened image: 1 if none."""
    # Pillow turns TIFFs by itself, and would decode a whole PNG to look for EXIF after its pixels.
    if image.format == "TIFF" or not ("exif" in image.info or "xmp" in image.info):
        return 1
    try:
        stated = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):  # viewers show a photo with broken EXIF as it is stored
        return 1
    return stated if stated in TURNS else 1


def turned_size(size: tuple[int, int], turn: int) -> tuple[int, int]:
    swap, _, _ = TURNS[turn]
    return size[::-1] if swap else size


def turned(pixels: np.ndarray, turn: int) -> np.ndarray:
    """Pixels with an EXIF orientation applied."""
    swap, reverse_rows, reverse_columns = TURNS[turn]
    if swap:
        pixels = cv2.transpose(pixels)
    if reverse_rows:
        pixels = cv2.flip(pixels, 0)
    return cv2.flip(pixels, 1) if reverse_columns else pixels


def photo_size(path: Path) -> tuple[int, int]:
    """Upright height and width, from the header alone."""
    with open_image(path) as image:
        return turned_size((image.height, image.width), orientation(image))


def read_photo(path: str | os.PathLike[str]) -> Photo:
    """The photo upright, in 8-bit RGB."""
    with open_image(Path(path)) as image:
        return decode_photo(image)


def decode_photo(image: Image.Image) -> Photo:
    turn = orientation(image)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    image.load()  # a TIFF's size is final only now
    width, height = image.size
    photo = np.empty((*turned_size((height, width), turn), 3), np.uint8)
    swap, reverse_rows, reverse_columns = TURNS[turn]
    rows = max(64, _BAND_PIXELS // width)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        band = turned(_in_rgb(image.crop((0, top, width, bottom))), turn)
        is_reversed = reverse_columns if swap else reverse_rows
        place = slice(height - bottom, height - top) if is_reversed else slice(top, bottom)
        photo[np.s_[:, place] if swap else place] = band
    return photo


def _in_rgb(image: Image.Image) -> Photo:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _to_8_bits(levels: np.ndarray) -> np.ndarray:
    """Deep greys are scaled from the narrowest usual range that holds them: 0–1, or 8, 12 or 16 bits."""
    levels = np.nan_to_num(levels.astype(np.float32), copy=False).clip(0, 65535)
    peak = levels.max()
    white = next(white for white in (1, 255, 4095, 65535) if peak <= white)
    return cv2.convertScaleAbs(levels, alpha=255 / white)
