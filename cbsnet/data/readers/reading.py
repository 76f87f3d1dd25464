"""What every reader is given and gives back."""

import base64
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import yaml
from PIL import ImageFile

from cbsnet.data.classes import Numbering, class_key
from cbsnet.data.images import BadFile, open_image, orientation, turned_size
from cbsnet.data.readers.folder import Folder
from cbsnet.data.sample import Instance, Mask, Part, Problem

MAX_BYTES = 500_000_000  # of a label file or a table; Labelme may embed its photo
_END_MARKS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND"}
_TAIL = 4096  # bytes; cameras add a few of their own after the mark


@dataclass(frozen=True)
class Settings:
    classes: Sequence[str] | None  # the defect classes that the user gave, in order
    label_map: Mapping[str, str]  # by class key
    line_width: float


@dataclass(frozen=True, slots=True)
class PhotoFile:
    path: Path  # of the label file, for a photo that is embedded in one
    stored_size: tuple[int, int]
    orientation: int

    @classmethod
    def at(cls, path: Path) -> "PhotoFile":
        with _open_photo(path) as image:
            if not _ends_well(image):
                image.load()  # raises if the file is cut off, now and not in the middle of training
            return cls(path, (image.height, image.width), orientation(image))

    @property
    def size(self) -> tuple[int, int]:
        return turned_size(self.stored_size, self.orientation)

    def open(self) -> AbstractContextManager[ImageFile.ImageFile]:
        return _open_photo(self.path)


def _open_photo(path: Path) -> AbstractContextManager[ImageFile.ImageFile]:
    if path.suffix.lower() != ".json":
        return open_image(path)
    with parsing(path):
        return open_image(path, base64.b64decode(json.loads(read_text(path))["imageData"]))


def _ends_well(image: ImageFile.ImageFile) -> bool:
    """Whether the mark that closes a JPEG or a PNG is near the end of the file."""
    if (mark := _END_MARKS.get(image.format or "")) is None or image.fp is None:
        return True
    length = image.fp.seek(0, os.SEEK_END)
    image.fp.seek(max(length - _TAIL, length * 3 // 4))  # past the preview, which has a mark of its own
    return mark in image.fp.read()


class Marks(Protocol):
    """The labels of one photo, in the frame in which they were drawn."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def labels(self) -> set[str]: ...

    def mask(self, numbering: Numbering) -> Mask: ...

    def instances(self, numbering: Numbering) -> list[Instance]: ...

    def pixel_counts(self, numbering: Numbering) -> Mapping[int, int]:
        """How many pixels each class number has, leaving background out."""


@dataclass(frozen=True, slots=True)
class Labelled:
    label_file: Path
    photo: PhotoFile
    marks: Marks
    part: Part | None = None


@dataclass
class Reading:
    """What one reader made of a folder."""

    folder: Folder
    format: str
    found: list[Labelled] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    claimed: set[Path] = field(default_factory=set)  # the photos that have labels, usable or not
    no_defects: frozenset[str] = frozenset()  # class keys that the format defines, but not as our defects
    marked: frozenset[str] = frozenset()  # classes that every label file says were looked for
    surveyed: set[Path] = field(default_factory=set)  # the label files that `cbsnet inspect` began

    def report(self, path: Path, cause: str, severity: Literal["error", "warning"] = "error") -> None:
        self.problems.append(Problem(self.folder.relative(path), cause, severity))

    def warn(self, path: Path, cause: str) -> None:
        self.report(path, cause, "warning")

    def warn_of_no_photo(self, label_file: Path) -> None:
        if self.folder.key(label_file) not in self.folder.excluded_keys:
            self.warn(label_file, "labels without a photo; left out")

    def claim(self, photo: Path) -> PhotoFile:
        self.claimed.add(photo)
        return PhotoFile.at(photo)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """A bad file ends the block, not the reading."""
        try:
            yield
        except BadFile as error:
            self.report(error.path, error.cause)


def as_label(name: object) -> str:
    if name is None or not class_key(str(name)):
        raise ValueError("a label or class name is empty")
    return sys.intern(str(name))


def within_limit(path: Path) -> Path:
    if path.stat().st_size > MAX_BYTES:
        raise BadFile(path, f"is over the limit of {MAX_BYTES // 1_000_000} MB for a text file")
    return path


def read_text(path: Path) -> str:
    with parsing(path):
        return within_limit(path).read_text(encoding="utf-8-sig")


@contextmanager
def parsing(path: Path, where: str = "") -> Iterator[None]:
    """Turn whatever a file of the wrong shape raises into a BadFile."""
    try:
        yield
    except UnicodeDecodeError:
        raise BadFile(path, "the text is not UTF-8; save it again as UTF-8") from None
    except json.JSONDecodeError as error:
        cause = f"cut off or not valid JSON ({error})" if error.doc.strip() else "the file is empty"
        raise BadFile(path, cause) from None
    except yaml.YAMLError as error:
        raise BadFile(path, f"not valid YAML ({' '.join(str(error).split())})") from None
    except KeyError as error:
        raise BadFile(path, f"{where}{error} is missing") from None
    except OSError as error:
        raise BadFile(path, error.strerror or str(error)) from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RuntimeError) as error:
        raise BadFile(path, f"{where}{error}") from None
