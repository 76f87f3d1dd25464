import csv
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.data.audit.survey import audit_set
from cbsnet.data.images import photo_size
from cbsnet.data.readers import open_dataset
from cbsnet.errors import UserError
from cbsnet.studies.process_cost import Cost, cost_of
from cbsnet.studies.size import cases, inputs
from cbsnet.studies.size.benchmark import SizeBenchmark
from cbsnet.studies.size.cases import CASES, Case


def rows(folder):
    return {
        row["Case"]: row for row in csv.DictReader((folder / "table.csv").read_text("utf-8").splitlines())
    }


def test_a_process_is_charged_its_own_memory_and_not_its_parents():
    ballast = np.ones(300_000_000, np.uint8)
    assert cost_of("-c", "pass").megabytes < 100 < ballast.nbytes / 1e6
    assert cost_of("-c", "b'x' * 200_000_000").megabytes > 200


def test_a_failed_process_gives_no_figure():
    with pytest.raises(UserError, match="no luck"):
        cost_of("-c", "import os; raise SystemExit(os.environ['WHY'])", WHY="no luck")


def test_it_carries_on_after_a_failure_but_not_on_another_machine(tmp_path):
    timed = []

    def squared(_place, size):
        timed.append(size)
        if timed == [2, 20]:
            raise UserError("killed")
        return Cost(size**2, 3 * size, 100 + size)

    made_up = {"square": Case(squared, (2, 20), "things"), "other": Case(squared)}
    benchmark = SizeBenchmark(made_up, tmp_path, "this machine")
    with pytest.raises(UserError):
        benchmark.time(["square"], print)
    assert not benchmark.table().rows
    benchmark.time(["square"], print)
    assert timed == [2, 20, 20]
    assert benchmark.table().rows == [["square", "2 and 20 things", 4, 400, 100, 6, 60, 102, 120]]
    assert not SizeBenchmark(made_up, tmp_path, "another").table().rows


def test_pieces_add_up_to_one_table(tmp_path, monkeypatch):
    for name in ("measure", "measure_cracks"):
        monkeypatch.setitem(cases.CASES, name, replace(CASES[name], sizes=(1,)))
        CliRunner().invoke(app, ["benchmark-size", name, "--out", str(tmp_path)], catch_exceptions=False)
    assert list(rows(tmp_path)) == ["measure", "measure_cracks"]
    assert float(rows(tmp_path)["measure"]["Peak MB"]) > 20


def test_an_unknown_case_is_refused(tmp_path):
    result = CliRunner().invoke(app, ["benchmark-size", "inspekt", "--out", str(tmp_path)])
    assert (result.exit_code, "inspect-large" in result.output) == (2, True)


def test_every_command_but_the_benchmarks_has_a_case():
    commands = {command.callback.__name__ for command in app.registered_commands}
    assert {name for name in commands if not name.startswith("benchmark")} - CASES.keys() == {"compare"}
    assert all(case.sizes[1:] in ((), (10 * case.sizes[0],)) for case in CASES.values())


def test_drawn_inputs_have_the_size_asked_for_and_repeat_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_DRAWN", 256)
    monkeypatch.setattr(inputs, "_ENLARGED", 300)
    photos = inputs.draw_photos(tmp_path / "large", 2, 0.12)
    assert [photo_size(photo) for photo in photos] == [(300, 400)] * 2
    inputs.draw_labelme_set(tmp_path / "set", 230)
    for folder, count in (("large", 2), ("set", 230)):
        found = open_dataset(tmp_path / folder)
        assert len({sample.fingerprint() for sample in found.samples}) == count
    assert not [problem for problem in audit_set(found).problems if "duplicate" in problem.cause]
