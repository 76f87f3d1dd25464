"""What `cbsnet measure` wrote for a drawn mask. Programs that read it must be able to read today's."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from cbsnet.cli.measure import measure

STORED = Path(__file__).parents[1] / "stored" / "format_1" / "measure"


@pytest.fixture(scope="module")
def then_and_now(tmp_path_factory):
    measure([STORED / "wall.png"], out := tmp_path_factory.mktemp("out"), mm_per_px=0.5)
    return STORED / "out", out


def test_shapes_keep_their_format_their_fields_and_their_meaning(then_and_now):
    stored, written = (json.loads((out / "measured" / "wall.json").read_text()) for out in then_and_now)
    assert [record["class"] for record in stored] == ["crack", "spalling"]
    for then, now in zip(stored, written, strict=True):
        assert now.items() >= {(key, then[key]) for key in ("format", "id", "class")}
        assert now["outline"] == then["outline"]
        for branch, again in zip(then["branches"], now["branches"], strict=True):
            for key, values in branch.items():
                assert np.array(again[key]) == approx(np.array(values), abs=0.05)


def test_the_table_keeps_its_columns_and_their_values(then_and_now):
    tables = (csv.DictReader((out / "defects.csv").read_text("utf-8").splitlines()) for out in then_and_now)
    for then, now in zip(*tables, strict=True):
        for column, cell in then.items():
            assert now[column] == cell or float(now[column]) == approx(float(cell), abs=0.05)
