"""A CSV that gives each photo its own scale."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cbsnet.data.images import BadFile
from cbsnet.inspection.image_table import Row, read_rows
from cbsnet.inspection.scales import ScaleHint

SCALE_COLUMNS = ("mm_per_px", "marker_mm", "distance_mm")
_POINT_COLUMNS = ("x1", "y1", "x2", "y2", "length_mm")


class ScaleTable:
    """Rows matched to the paths of photos or masks."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        rows = read_rows(path, (*SCALE_COLUMNS, *_POINT_COLUMNS), _hint, names)
        self.path, self.unused = path, [row.name for row in rows if not row.fits]
        self._claims: dict[str, list[Row[ScaleHint]]] = defaultdict(list)
        for row in rows:
            for name in row.fits:
                self._claims[name].append(row)

    def hint_for(self, name: str) -> ScaleHint | None:
        claims = self._claims[name]
        rows = [row for row in claims if row.fits[name] == max(claim.fits[name] for claim in claims)]
        if len({row.value for row in rows}) > 1:
            lines = " and ".join(str(row.line) for row in rows)
            raise BadFile(self.path, f"lines {lines} give different scales for {name}")
        return rows[0].value if rows else None


def hint_for(name: str, table: ScaleTable | None, otherwise: ScaleHint) -> ScaleHint:
    """Raises a ValueError if there is a table, and yet no scale for this name."""
    if table is None:
        return otherwise
    if (hint := table.hint_for(name) or otherwise) == ScaleHint():
        raise ValueError(f"{table.path.name} gives it no scale")
    return hint


def _hint(numbers: dict[str, float]) -> ScaleHint:
    points = tuple(numbers.pop(column) for column in _POINT_COLUMNS if column in numbers)
    if 0 < len(points) < len(_POINT_COLUMNS):
        raise ValueError(f"two points need all of {', '.join(_POINT_COLUMNS)}")
    return ScaleHint(points=points or None, **numbers)
