"""A CSV of numbers about images, as spreadsheets save it and people type it."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from cbsnet.data.images import IMAGE_SUFFIXES, BadFile
from cbsnet.data.readers import naming
from cbsnet.data.readers.reading import read_text

_SPELLINGS = {
    **dict.fromkeys(("image", "photo", "file", "filename"), "image"),
    **dict.fromkeys(("mmpx", "mmpixel", "mmperpixel"), "mm_per_px"),
    **dict.fromkeys(("widthmm", "averagewidthmm"), "mean_width_mm"),
    "maximumwidthmm": "max_width_mm",
}
_NEVER_THOUSANDS = ("mm_per_px", "mean_width_mm", "max_width_mm")
_DECIMAL_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Fit = tuple[int, bool, bool, bool]  # the greater, the more alike two paths are
Value = TypeVar("Value")


@dataclass(frozen=True)
class Row(Generic[Value]):
    line: int
    name: str
    value: Value
    fits: dict[str, Fit]  # the images that it is about


def read_rows(
    path: Path, columns: Iterable[str], parse: Callable[[dict[str, float]], Value], images: Iterable[str]
) -> list[Row[Value]]:
    """The rows that have numbers. Each names one of `images`, perhaps without the suffix and the folders.

    `parse` is given a row's numbers by their columns, and may raise a ValueError.
    """
    text, by_key = read_text(path), defaultdict(list)
    for image in images:
        by_key[_key(image)].append(image)
    spellings = {column.replace("_", ""): column for column in columns}
    known = ["image", *spellings.values()]
    spellings |= {spelling: column for spelling, column in _SPELLINGS.items() if column in known}
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            if header := next(filter(None, (_header(cells, spellings) for cells in reader)), None):
                rows = (_row(header, cells, delimiter) for cells in reader if not _header(cells, spellings))
                return [
                    Row(reader.line_num, name, parse(numbers), _best_fits(name, by_key[_key(name)]))
                    for name, numbers in rows
                    if numbers
                ]
        except (ValueError, csv.Error) as error:
            raise BadFile(path, f"line {reader.line_num}: {error}") from None
    raise BadFile(path, f"no row names the columns; they are image, and some of {', '.join(known[1:])}")


def _header(cells: list[str], spellings: Mapping[str, str]) -> list[str] | None:
    """The columns' names, if this row holds them. Columns that are not ours have an empty one."""
    columns = [spellings.get(re.sub(r"[\W_]|^crack", "", cell.strip().casefold()), "") for cell in cells]
    known = [name for name in columns if name]
    if "image" not in known or set(known) == {"image"}:
        return None
    if twice := [name for name in known if known.count(name) > 1]:
        raise ValueError(f"two columns stand for {twice[0]}")
    return columns


def _row(columns: list[str], cells: list[str], delimiter: str) -> tuple[str, dict[str, float]]:
    if any(cell.strip() for cell in cells[len(columns) :]):
        raise ValueError("more cells than columns; put quotes around a number or name that has a comma")
    filled = {name: cell.strip() for name, cell in zip(columns, cells, strict=False) if name and cell.strip()}
    name = filled.pop("image", "")
    if filled and not name:
        raise ValueError("numbers without the name of their image")
    return name, {column: _number(column, cell, delimiter) for column, cell in filled.items()}


def _number(column: str, cell: str, delimiter: str) -> float:
    plain = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3})|\s*mm(/px)?$", "", unicodedata.normalize("NFKC", cell))
    may_group = column not in _NEVER_THOUSANDS and ("," in plain or delimiter == ";")
    if may_group and _DECIMAL_OR_THOUSANDS.fullmatch(plain):
        raise ValueError(f"{column} {cell!r} is ambiguous; write {re.sub('[.,]', '', plain)} or {plain}0")
    if "," in plain and "." in plain:  # the first of the two groups thousands
        plain = plain.replace(min(",", ".", key=plain.index), "")
    try:
        return float(plain.replace(",", "."))
    except ValueError:
        raise ValueError(f"{column} must be a number alone, not {cell!r}") from None


def _best_fits(name: str, images: list[str]) -> dict[str, Fit]:
    fits = {image: fit for image in images if (fit := _fit(name, image))}
    best = {image: fit for image, fit in fits.items() if fit == max(fits.values())}
    if len({tuple(_parts(image)[1:]) for image in best}) > 1:
        raise ValueError(f"{name} could be {' or '.join(best)}; add its folder")
    return best


def _fit(first: str, second: str) -> Fit | None:
    """None if the paths name different folders."""
    (stem, *folders), (other_stem, *other_folders) = _parts(first), _parts(second)
    shared = min(len(folders), len(other_folders))
    if folders[:shared] != other_folders[:shared]:
        return None
    suffixes = {PurePosixPath(naming.normal(name)).suffix for name in (first, second)}
    return shared, stem == other_stem, len(folders) == len(other_folders), len(suffixes) == 1


def _key(name: str) -> str:
    return naming.pairing_key(_parts(name)[0])


def _parts(name: str) -> list[str]:
    """The stem, then the folders from the innermost, less those such as `photos` and `masks`."""
    path = PurePosixPath(naming.normal(name).replace("\\", "/"))
    folders = [folder for folder in path.parent.parts if naming.place((folder,))]
    return [path.stem if path.suffix in IMAGE_SUFFIXES else path.name, *folders[::-1]]
