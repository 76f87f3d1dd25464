"""A survey of version 0.1.0, less its report and pictures. A person has corrected one of its photos."""

import shutil
from pathlib import Path

from cbsnet.data.readers import open_dataset
from cbsnet.inspection.results import read_result
from cbsnet.inspection.survey import keys
from tests.inspection.survey.surveying import inspect, rows

STORED = Path(__file__).parents[2] / "stored" / "format_1" / "survey"


def test_its_results_and_labels_open():
    result = read_result(f"{STORED}/out/results/a.json")
    assert (result.photo.corrected, [row["area_mm2"] for row in result.rows]) == (True, [60, 225])
    samples = open_dataset(STORED / "out" / "labelme").samples
    assert [sample.present for sample in samples] == [{1, 2}, {1}]


def test_it_carries_on_with_its_correction_and_its_predictions(model, monkeypatch):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    monkeypatch.setattr(keys, "VERSION", "0.1.0")
    then = [(row["image"], row["class"], row["area_mm2"]) for row in rows()]
    assert "Corrected: 1." in inspect("photos", "--mm-per-px", 0.5)
    assert ([(row["image"], row["class"], row["area_mm2"]) for row in rows()], model.calls) == (then, 0)
