"""With the bundled model. Surveys themselves are tested in tests/inspection/survey."""

import numpy as np
import pytest

import cbsnet
from cbsnet.cli.train import train
from cbsnet.data.drawn import drawn_set
from cbsnet.metrics.centreline import centreline_counts, centreline_scores
from tests.helpers import TINY_RUN
from tests.inspection.survey.surveying import inspect, mask, report, rows, save


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_bundled_model_finds_drawn_cracks_and_its_labels_train_a_model():
    samples = drawn_set(count=8, size=256, seed=77).samples
    for sample in samples:
        save(f"photos/{sample.name}.jpg", sample.photo())
    inspect("photos", "--mm-per-px", 0.2)
    counts = sum(centreline_counts(each.mask() == 1, mask(each.name) == 1, 6) for each in samples)
    assert centreline_scores(counts)["centreline_f1"] > 0.5
    assert sum(int(row["area_px"]) for row in rows()) == sum(
        np.count_nonzero(mask(each.name)) for each in samples
    )
    assert "bundled" in report()
    train(["experiment=cbsnet_dice", *TINY_RUN, "data=folder", "data.root=out/labelme", "run_dir=run"])
    assert cbsnet.load("run", runtime="pytorch").classes == cbsnet.load().classes
