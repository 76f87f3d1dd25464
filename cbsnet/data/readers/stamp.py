"""The entry that `cbsnet inspect` adds to its Labelme files. Labelme keeps it when it saves them.

It lets a file itself tell whether a person has changed it, whatever became of the survey that wrote it.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from cbsnet.data.images import BadFile
from cbsnet.data.readers.reading import parsing
from cbsnet.data.sample import short_hash

KEY = "cbsnet"
FORMAT = 1
OTHER_PHOTO = (
    "was made for another photo of this name; rename it, "
    f'or if the photo shows the same, delete its "{KEY}" entry'
)


def file_digest(path: Path) -> str:
    """Of all its bytes: cameras use names again, and copying keeps dates."""
    with parsing(path):
        if path.exists() and not path.is_file():  # reading a pipe would never end
            raise BadFile(path, "not a file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def photo_copy(file: Path) -> Path:
    """Where a label file has a copy of its photo, if Labelme cannot show the photo itself."""
    return file.with_suffix(".jpg")


def stamped(document: dict, photo_digest: str, marked: Sequence[str]) -> dict:
    entry = {"format": FORMAT, "photo": photo_digest, "classes": list(marked), "labels": _digest(document)}
    return document | {KEY: entry}


def is_untouched(document: dict) -> bool:
    """Whether it holds the model's predictions and nothing else. Saving it unchanged does not count."""
    return KEY in document and document[KEY]["labels"] == _digest(document)


def photo_digest(document: dict) -> str | None:
    return str(document[KEY]["photo"]) if KEY in document else None


def classes(document: dict) -> frozenset[str]:
    """Those that the model looked for, and so the person who corrected it."""
    return frozenset(map(str, document[KEY]["classes"] if KEY in document else ()))


def _digest(document: dict) -> str:
    shapes = [
        (
            *(shape["label"], shape.get("shape_type"), shape.get("group_id"), _remarks(shape)),
            [[float(x), float(y)] for x, y in shape["points"]],
        )
        for shape in document["shapes"]
    ]
    return short_hash(json.dumps([_remarks(document), shapes]).encode())


def _remarks(entry: dict) -> list[str]:
    ticked = sorted(name for name, is_ticked in (entry.get("flags") or {}).items() if is_ticked)
    return [entry.get("description") or "", *ticked]
