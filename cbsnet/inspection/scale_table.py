"""A CSV that gives each photo its own scale, as spreadsheets save it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cbsnet.data.images import IMAGE_SUFFIXES, BadFile
from cbsnet.data.readers import naming
from cbsnet.data.readers.reading import read_text
from cbsnet.inspection.scales import ScaleHint

_POINT_COLUMNS = ("x1", "y1", "x2", "y2", "length_mm")
_SCALE_COLUMNS = ("mm_per_px", "marker_mm", "distance_mm")
_SPELLINGS = {
    **{name.replace("_", ""): name for name in (*_POINT_COLUMNS, *_SCALE_COLUMNS)},
    **dict.fromkeys(("image", "photo", "file", "filename"), "image"),
    **dict.fromkeys(("mmpx", "mmpixel", "mmperpixel"), "mm_per_px"),
}
_DECIMAL_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

_Fit = tuple[int, bool, bool]


@dataclass(frozen=True)
class _Row:
    line: int
    name: str
    hint: ScaleHint


class ScaleTable:
    """Rows matched to the paths of photos or masks. A row may leave out the suffix and the folders."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self.path, self.unused = path, list[str]()
        self._claims: dict[str, list[tuple[_Fit, _Row]]] = defaultdict(list)
        by_key = defaultdict(list)
        for name in names:
            by_key[naming.pairing_key(_parts(name)[0])].append(name)
        for row in _read_rows(path):
            self._assign(row, by_key[naming.pairing_key(_parts(row.name)[0])])

    def _assign(self, row: _Row, names: list[str]) -> None:
        fits = {name: fit for name in names if (fit := _fit(row.name, name))}
        best = [name for name, fit in fits.items() if fit == max(fits.values())]
        if len({tuple(_parts(name)[1:]) for name in best}) > 1:
            raise BadFile(
                self.path, f"line {row.line}: {row.name} could be {' or '.join(best)}; add its folder"
            )
        for name in best:
            self._claims[name].append((fits[name], row))
        if not best:
            self.unused.append(row.name)

    def hint_for(self, name: str) -> ScaleHint | None:
        claims = self._claims[name]
        rows = [row for fit, row in claims if fit == max(fit for fit, _ in claims)]
        if len({row.hint for row in rows}) > 1:
            lines = " and ".join(str(row.line) for row in rows)
            raise BadFile(self.path, f"lines {lines} give different scales for {name}")
        return rows[0].hint if rows else None


def _fit(first: str, second: str) -> _Fit | None:
    """How alike two paths are; None if they name different folders."""
    (stem, *folders), (other_stem, *other_folders) = _parts(first), _parts(second)
    shared = min(len(folders), len(other_folders))
    if folders[:shared] != other_folders[:shared]:
        return None
    return shared, stem == other_stem, len(folders) == len(other_folders)


def _parts(name: str) -> list[str]:
    """The stem, then the folders from the innermost, less those such as `photos` and `masks`."""
    path = PurePosixPath(naming.normal(name).replace("\\", "/"))
    folders = [folder for folder in path.parent.parts if naming.place((folder,))]
    return [path.stem if path.suffix in IMAGE_SUFFIXES else path.name, *folders[::-1]]


def _read_rows(path: Path) -> list[_Row]:
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            if columns := next(filter(None, map(_header, reader)), None):
                rows = ((reader.line_num, cells) for cells in reader if not _header(cells))
                return [row for line, cells in rows if (row := _row(line, columns, cells, delimiter))]
        except (ValueError, csv.Error) as error:
            raise BadFile(path, f"line {reader.line_num}: {error}") from None
    wanted = f"{', '.join(_SCALE_COLUMNS)} or {','.join(_POINT_COLUMNS)}"
    raise BadFile(path, f"no row names the columns; they are image, and {wanted}")


def _header(cells: list[str]) -> list[str] | None:
    """The columns' names, if this row holds them. Columns that are not ours have an empty one."""
    columns = [_SPELLINGS.get(re.sub(r"[\W_]", "", cell.casefold()), "") for cell in cells]
    known = [name for name in columns if name]
    if "image" not in known or set(known) == {"image"}:
        return None
    if twice := [name for name in known if known.count(name) > 1]:
        raise ValueError(f"two columns stand for {twice[0]}")
    return columns


def _row(line: int, columns: list[str], cells: list[str], delimiter: str) -> _Row | None:
    if any(cell.strip() for cell in cells[len(columns) :]):
        raise ValueError("more cells than columns; put quotes around a number or name that has a comma")
    filled = {name: cell.strip() for name, cell in zip(columns, cells, strict=False) if name and cell.strip()}
    name = filled.pop("image", "")
    numbers = {column: _number(column, cell, delimiter) for column, cell in filled.items()}
    if not numbers:
        return None
    if not name:
        raise ValueError("a scale without the name of its image")
    points = tuple(numbers.pop(column) for column in _POINT_COLUMNS if column in numbers)
    if 0 < len(points) < len(_POINT_COLUMNS):
        raise ValueError(f"two points need all of {', '.join(_POINT_COLUMNS)}")
    return _Row(line, name, ScaleHint(points=points or None, **numbers))


def _number(column: str, cell: str, delimiter: str) -> float:
    plain = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3})|\s*mm(/px)?$", "", cell)
    may_group = column != "mm_per_px" and ("," in plain or delimiter == ";")
    if may_group and _DECIMAL_OR_THOUSANDS.fullmatch(plain):
        raise ValueError(f"{column} {cell!r} is ambiguous; write {re.sub('[.,]', '', plain)} or {plain}0")
    if "," in plain and "." in plain:  # the first of the two groups thousands
        plain = plain.replace(min(",", ".", key=plain.index), "")
    try:
        return float(plain.replace(",", "."))
    except ValueError:
        raise ValueError(f"{column} must be a number alone, not {cell!r}") from None
