"""What a study's YAML can say."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cbsnet.errors import UserError

OWN_SETS = ("test", "noisy", "train")  # the photos of a study's own data that it can score
_METHODS = ("trained", "edges", "outside")
_FIGURE_KINDS = ("sheet", "single_defects", "several_defects", "curves", "bars", "types", "precision_recall")


class Measure(NamedTuple):
    name: str
    scale: float = 100
    decimals: int = 2


_PIXEL_MEASURES = {
    "iou": Measure("IoU"),
    "cpa": Measure("CPA"),
    "cpre": Measure("CPre"),
    "f1": Measure("F1"),
    "miou": Measure("mIoU"),
    "mpa": Measure("mPA"),
    "mpre": Measure("mPre"),
    "pixel_accuracy": Measure("Accuracy"),
    "uncertainty": Measure("Accuracy's SD over seeds"),
    "centreline_f1": Measure("Centreline F1"),
    "ms_per_photo": Measure("ms a photo", scale=1, decimals=1),
    "fps": Measure("FPS", scale=1),
    "train_loss": Measure("Training loss", scale=1, decimals=3),
    "val_loss": Measure("Validation loss", scale=1, decimals=3),
}
MEASURES = _PIXEL_MEASURES | {
    "sensitivity": Measure("Sensitivity"),
    "specificity": Measure("Specificity"),
    "miou_with_background": Measure("mIoU with background"),
    "mpa_with_background": Measure("mPA with background"),
    "ap": Measure("AP"),
    "ap50": Measure("AP50"),
    "ap75": Measure("AP75"),
    "type_ap50": Measure("AP50"),
}


def split_column(column: str) -> tuple[str, str]:
    """`noisy.miou` as its set and its measure. The set is empty where the column names none."""
    photos, _, measure = column.partition(".")
    return (photos, measure) if photos in OWN_SETS else ("", column)


@dataclass
class Row:
    label: str
    overrides: list[str] = field(default_factory=list)
    method: str = "trained"
    paper: dict[str, float] = field(default_factory=dict)  # by column, or by `column.class`


@dataclass
class TableSpec:
    title: str
    columns: list[str]


@dataclass
class FigureSpec:
    kind: str
    title: str
    columns: list[str] = field(default_factory=list)  # of bars


@dataclass
class Study:
    title: str
    rows: dict[str, Row]
    columns: list[str]
    row_heading: str = "Model"
    overrides: list[str] = field(default_factory=list)
    instances: bool = False  # score every row as instances too
    score_on: dict[str, list[str]] = field(default_factory=dict)  # other data sets, with their settings
    tables: dict[str, TableSpec] = field(default_factory=dict)  # besides the main one
    figures: dict[str, FigureSpec] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        _require_among("A row's method", {row.method for row in self.rows.values()}, _METHODS)
        kinds = _FIGURE_KINDS if self.instances else _FIGURE_KINDS[:-2]
        _require_among("A figure's kind", {figure.kind for figure in self.figures.values()}, kinds)
        _require_among("A column", self.measures, tuple(MEASURES if self.instances else _PIXEL_MEASURES))
        if odd := [name for name in (*self.tables, *self.figures) if not name.replace("-", "").isalnum()]:
            raise UserError(f"Name tables and figures with letters, digits and hyphens, not '{odd[0]}'.")

    @property
    def all_tables(self) -> dict[str, TableSpec]:
        """By the names of their files."""
        others = {f"table-{name}": table for name, table in self.tables.items()}
        return {"table": TableSpec(self.title, self.columns), **others}

    @property
    def measures(self) -> set[str]:
        return {measure for _, measure in self._columns()}

    @property
    def named_sets(self) -> set[str]:
        return {photos for photos, _ in self._columns() if photos}

    def _columns(self) -> list[tuple[str, str]]:
        lists = [table.columns for table in self.all_tables.values()]
        lists += [figure.columns for figure in self.figures.values()]
        return [split_column(column) for columns in lists for column in columns]


def _require_among(what: str, given: set[str], known: tuple[str, ...]) -> None:
    if unknown := sorted(given.difference(known)):
        raise UserError(f"{what} in this study is one of {', '.join(known)}, not '{unknown[0]}'.")
