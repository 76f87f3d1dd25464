"""The entry that `cbsnet inspect` adds to its Labelme files. Labelme keeps it when it saves them.

It lets a file itself tell whether a person has changed it, whatever became of the survey that wrote it.
"""

import json
from collections.abc import Sequence

from cbsnet.data.sample import short_hash

KEY = "cbsnet"
FORMAT = 1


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
