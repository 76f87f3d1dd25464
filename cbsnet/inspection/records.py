"""Measured defects as rows of `defects.csv`, and their shapes as JSON."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cbsnet.files import atomic_path, write_text
from cbsnet.inspection.defects import Finding
from cbsnet.text import spreadsheet_text
from measure import Crack, Scale

Row = dict[str, str | int | float | None]

SHAPES_FORMAT = 1  # stands in each record, as users' programs read the file as a list of defects

_SIZES = (
    "length",
    "mean_width",
    "max_width",
    "p95_width",
    "sustained_width",
    "width_uncertainty",
    "diameter",
)
COLUMNS = (
    *("image", "id", "class", "type"),
    *(f"{size}_px" for size in _SIZES),
    "area_px",
    *(f"{size}_mm" for size in _SIZES),
    "area_mm2",
    *("width_source", "scale_source", "max_width_x", "max_width_y", "direction_degrees", "branches"),
    *("left", "top", "right", "bottom", "leaves_photo", "note"),
)


def defect_row(image: str, finding: Finding, scale: Scale | None) -> Row:
    """A value for each of `COLUMNS`: None where it does not apply."""
    shape = finding.shape
    left, top, width, height = shape.box
    row: Row = {column: getattr(shape, column, None) for column in COLUMNS}
    row |= {"image": image, "id": finding.id, "class": finding.class_name}
    row |= {"left": left, "top": top, "right": left + width - 1, "bottom": top + height - 1}
    row["leaves_photo"] = "yes" if shape.leaves_photo else "no"
    if scale and shape.area_mm2 is not None:
        row["scale_source"] = scale.source
    if isinstance(shape, Crack):
        row["max_width_x"], row["max_width_y"] = shape.max_width_at
        row["branches"] = len(shape.branches)
    return row


def write_rows(path: Path, rows: Iterable[Mapping[str, object]], columns: Sequence[str] = COLUMNS) -> None:
    with writing_rows(path, columns) as write:
        write(rows)


@contextmanager
def writing_rows(
    path: Path, columns: Sequence[str]
) -> Iterator[Callable[[Iterable[Mapping[str, object]]], None]]:
    """Gives a function that adds rows to the file."""
    with (
        atomic_path(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda rows: writer.writerows([_cell(row[column]) for column in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    return spreadsheet_text(value) if isinstance(value, str) else value


def write_shapes(path: Path, findings: Sequence[Finding]) -> None:
    """Each defect's outline and, for a line, its centreline with the width at each point."""
    records = [{"format": SHAPES_FORMAT, **shape_record(finding)} for finding in findings]
    write_text(path, json.dumps(records, separators=(",", ":")))


def shape_record(finding: Finding) -> dict[str, object]:
    outline = [edge.tolist() for edge in finding.shape.outline]
    branches = [
        {name: None if values is None else values.round(3).tolist() for name, values in vars(branch).items()}
        for branch in getattr(finding.shape, "branches", ())
    ]
    return {"id": finding.id, "class": finding.class_name, "outline": outline, "branches": branches}
