"""Table 2 of the AM-SOLOv2 paper: each method's error in mm, crack by crack."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from cbsnet.studies.measurement.methods import METHODS
from cbsnet.studies.measurement.strokes import Case, hairlines
from cbsnet.studies.tables import Cell, Column, Table
from measure import Scale

_MM_PER_PX = 0.1
_SIZES = ("Length", "Mean width", "Maximum width")
_NOTES = (
    "Each true size is followed by each method's error: measured less true.",
    "The paper's own worst errors, on its 15 photos at a scale that it does not state, "
    "are 0.06 mm in length and 0.05 mm in width.",
)


def drawn_millimetre_table(count: int, rng: Generator) -> Table:
    scale = Scale.uniform(_MM_PER_PX)
    cases = (
        (
            str(number),
            Case(
                case.mask, case.length * _MM_PER_PX, case.mean_width * _MM_PER_PX, np.nan, case.photo, scale
            ),
        )
        for number, case in enumerate(hairlines(count, rng), start=1)
    )
    return millimetre_table(f"synthetic hairlines at {_MM_PER_PX} mm/px", cases)


def millimetre_table(subject: str, cases: Iterable[tuple[str, Case]]) -> Table:
    """The named cases have scales. A size that is NaN in all of them was not gauged, and gets no columns."""
    names, blocks = [], []
    for name, case in cases:
        true = np.array([case.length, case.mean_width, case.max_width])
        names.append(name)
        blocks.append(np.column_stack([true, *(method(case) - true for method in METHODS.values())]))
    columns, cells = [Column("Crack")], [list[Cell]([*names, "Mean error", "Worst error"])]
    by_size = np.reshape(blocks, (len(names), len(_SIZES), 1 + len(METHODS))).transpose(1, 2, 0)
    for size, (true, *by_method) in zip(_SIZES, by_size, strict=True):
        if not np.isnan(true).all():
            columns += [Column(name, decimals=3) for name in (size, *(f"{size}: {each}" for each in METHODS))]
            cells.append([*_cells(true), None, None])
            cells += [_cells([*wrong, np.nanmean(abs(wrong)), np.nanmax(abs(wrong))]) for wrong in by_method]
    return Table(f"AM-SOLOv2's Table 2 on {subject}, in mm", columns, list(zip(*cells, strict=True)), _NOTES)


def _cells(values: Iterable[float]) -> list[Cell]:
    return [None if np.isnan(value) else float(value) for value in values]
