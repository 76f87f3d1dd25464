"""`defects.xlsx`: the defects worst first, the photos, and how they were graded."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from cbsnet.files import atomic_path
from cbsnet.inspection.grades import GRADE_COLUMNS, graded
from cbsnet.inspection.outputs import wording
from cbsnet.inspection.outputs.listing import Listing
from cbsnet.inspection.records import COLUMNS
from cbsnet.inspection.results import Summary
from cbsnet.text import printable

_FIRST = ("image", "id", "class", *GRADE_COLUMNS[:2], "type", *(each for each in COLUMNS if "_mm" in each))
_DEFECT_COLUMNS = tuple(dict.fromkeys((*_FIRST, *GRADE_COLUMNS, *COLUMNS)))
_PHOTO_COLUMNS = ("image", "status", "defects", "width_px", "height_px", "scale", "taken", "cause")
_WIDTHS = {
    "image": 36,
    "scale": 44,
    "cause": 70,
    "taken": 20,
    "grade_note": 60,
    "note": 36,
    "item": 26,
    "value": 140,
}


def write_workbook(path: Path, summary: Summary, listing: Listing) -> None:
    rows = (graded(dict(entry.row), summary.rules) for entry in listing.entries)
    placed = any(photo.position for photo, _ in listing.photos)
    try:
        with atomic_path(path) as partial, Workbook(partial, {"constant_memory": True}) as book:
            _sheet(
                book, "Defects", _DEFECT_COLUMNS, ([row[each] for each in _DEFECT_COLUMNS] for row in rows)
            )
            _sheet(
                book, "Photos", _PHOTO_COLUMNS + ("latitude", "longitude") * placed, _photos(summary, listing)
            )
            _sheet(book, "About", ("item", "value"), _about(summary))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk


def _photos(summary: Summary, listing: Listing) -> Iterator[Sequence[object]]:
    for name, cause in summary.failures:
        yield name, "failed", *[None] * (len(_PHOTO_COLUMNS) - 3), cause
    for photo, entries in listing.photos:
        status = "corrected" if photo.corrected else "inspected"
        facts = (len(entries), *photo.size[::-1], wording.scale_text(photo), photo.taken, None)
        yield photo.name, status, *facts, *(photo.position or ())


def _about(summary: Summary) -> Iterator[Sequence[object]]:
    yield "Survey", summary.title
    yield "Report made", f"{summary.date:%Y-%m-%d %H:%M}"
    yield "Model", wording.model_text(summary)
    yield from wording.rules_lines(summary.rules)


def _sheet(book: Workbook, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    sheet = book.add_worksheet(name)
    for index, column in enumerate(columns):
        digits = "0.000" if "width" in column and column.endswith("_mm") else "0.0"
        measured = name == "Defects" and column.endswith(("_mm", "_mm2", "_px", "_x", "_y", "_degrees"))
        style = book.add_format({"num_format": digits}) if measured else None
        sheet.set_column(index, index, _WIDTHS.get(column, max(len(column) + 4, 12)), style)
    sheet.write_row(
        0, 0, columns, book.add_format({"bold": True, "font_color": "white", "bg_color": "#17324d"})
    )
    sheet.freeze_panes(1, 1)
    last = 0
    for last, row in enumerate(rows, 1):
        for index, value in enumerate(row):
            if isinstance(value, int | float):
                sheet.write_number(last, index, value)
            elif value:  # never a formula or a link; XlsxWriter would take <r>...</r> for its own markup
                sheet.write_string(last, index, printable(str(value)).replace("</r>", "</r> "))
    sheet.autofilter(0, 0, last, len(columns) - 1)
