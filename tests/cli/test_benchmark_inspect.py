import csv
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import cbsnet
from cbsnet.cli.main import app
from cbsnet.studies import inspect_speed, usual_script
from cbsnet.studies.process_cost import CBSNET, Cost
from tests.inspection.survey.surveying import DarkIsCracked, save, wall


def test_both_programs_get_the_same_photos_and_the_ratio_is_that_of_their_times(tmp_path, monkeypatch):
    """Both run in this process here, at made-up costs."""

    def cost(kind, program, *arguments):
        arguments = list(map(str, arguments))
        if (kind, program) == CBSNET:
            app(arguments, standalone_mode=False)
            return Cost(2, 4, 100)
        monkeypatch.setattr(sys, "argv", ["usual", *arguments])
        usual_script.main()
        return Cost(7, 14, 300)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cbsnet, "load", lambda path: DarkIsCracked())
    monkeypatch.setattr(inspect_speed, "cost_of", cost)
    save("photos/north/a.png", wall(90))
    save("photos/south/b.png", wall(150))
    arguments = ["benchmark-inspect", "photos", "--megapixels", "0.02", "--out", "tables"]
    said = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    for name, length in (("a.png", 90), ("b.png", 150)):
        assert int(said.split(f"{name} crack length in px:")[1].split()[0]) == pytest.approx(length, abs=5)
    _, ours = csv.DictReader(Path("tables/speed.csv").read_text("utf-8-sig").splitlines())
    assert (ours["Photos"], ours["Megapixels"], ours["Speed-up"]) == ("2", "0.048", "3.5")
    assert "3 × 0.02 MP,3," in Path("tables/sizes.csv").read_text("utf-8")


def test_the_usual_scripts_tiles_cover_the_photo():
    photo = np.random.default_rng(0).integers(0, 255, (530, 600, 3), np.uint8)
    assert np.array_equal(
        usual_script.predict(torch.nn.Identity(), photo, torch.device("cpu")), photo.argmax(axis=2)
    )
