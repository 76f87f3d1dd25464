"""What earlier releases saved must keep opening. Add a folder for each new format, and never edit one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cbsnet
from cbsnet.cli.evaluate import evaluate

FORMATS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_stored_run_predicts_and_scores_as_it_did(stored, tmp_path):
    """The photo is drawn, and its mask is what the run predicted when it was saved."""
    then = np.asarray(Image.open(stored / "predicted" / "wall_mask.png"))
    assert np.mean(cbsnet.load(stored / "run").predict(stored / "predicted" / "wall.png") == then) > 0.97
    run = shutil.copytree(stored / "run", tmp_path / "run")
    scores = evaluate([f"run_dir={run}", "data=folder", f"data.root={stored / 'predicted'}"])["test"]
    assert scores["iou"]["spalling"] > 0.9
