"""What a survey found: each photo's result, which is stored as JSON, and the facts of the whole."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from cbsnet.data.images import BadFile
from cbsnet.data.readers.reading import parsing, read_text
from cbsnet.files import write_text
from cbsnet.inspection.records import COLUMNS, Row
from cbsnet.inspection.rules import Rules
from measure import Scale

FORMAT = 1

Shape = dict[str, Any]  # a defect's outline and branches, as `records.shape_record` gives them


@dataclass(frozen=True, kw_only=True)
class PhotoFacts:
    """What is known of a photo apart from its defects."""

    name: str  # its path below the folder given, with forward slashes
    stem: str  # a relative path that no other photo has; a suffix is added to it for each of its files
    size: tuple[int, int]  # height and width, upright
    scale: Scale | None = None  # its `source` says where it came from
    why_no_scale: str = ""  # if one was asked for and could not be had
    corrected: bool = False  # the defects come from labels that a person corrected
    position: tuple[float, float] | None = None  # latitude and longitude; every output shows it, if given
    taken: str = ""  # the camera's date and time, as 2026-05-31 14:07:00


@dataclass(frozen=True)
class PhotoResult:
    photo: PhotoFacts
    rows: list[Row]  # from `records.defect_row`, without grades, so that other rules redo no photo
    shapes: list[Shape]  # one for each row


@dataclass(frozen=True, kw_only=True)
class ModelFacts:
    name: str  # for readers of the report: no full path
    fingerprint: str
    runtime: str
    bundled: bool


@dataclass(frozen=True, kw_only=True)
class Summary:
    title: str  # such as the name of the folder of photos
    model: ModelFacts
    rules: Rules
    failures: Sequence[tuple[str, str]] = ()  # the name of each photo that has no result, and the cause
    date: datetime = field(default_factory=datetime.now)


def write_result(path: Path, result: PhotoResult) -> None:
    scale = result.photo.scale
    photo = vars(result.photo) | {
        "scale": scale and {"matrix": scale.matrix.tolist(), "source": scale.source}
    }
    defects = [row | shape for row, shape in zip(result.rows, result.shapes, strict=True)]
    write_text(
        path, json.dumps({"format": FORMAT, "photo": photo, "defects": defects}, separators=(",", ":"))
    )


def read_result(path: str | Path) -> PhotoResult:
    """Raises a BadFile if the file is missing, damaged or of a newer format."""
    path = Path(path)
    with parsing(path, "not a whole result: "):
        stored = json.loads(read_text(path))
        if stored["format"] > FORMAT:
            raise BadFile(path, f"a newer cbsnet wrote it (format {stored['format']}); upgrade to read it")
        defects = stored["defects"]
        shapes = [
            {name: defect[name] for name in ("id", "class", "outline", "branches")} for defect in defects
        ]
        return PhotoResult(_photo_facts(stored["photo"]), [_row(defect) for defect in defects], shapes)


def _photo_facts(stored: Mapping[str, Any]) -> PhotoFacts:
    facts = {each.name: stored[each.name] for each in fields(PhotoFacts)}
    facts |= {name: tuple(facts[name]) for name in ("size", "position") if facts[name]}
    if scale := facts["scale"]:
        facts["scale"] = Scale(np.array(scale["matrix"], float).reshape(3, 3), scale["source"])
    return PhotoFacts(**facts)


def _row(defect: Mapping[str, Any]) -> Row:
    """The file lists the branches that a row only counts. Early files have no sustained width."""
    stored = {f"sustained_width_{unit}": defect[f"p95_width_{unit}"] for unit in ("px", "mm")} | dict(defect)
    return {column: stored[column] for column in COLUMNS} | {"branches": len(defect["branches"]) or None}
