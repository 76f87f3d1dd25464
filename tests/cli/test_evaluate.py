import shutil

import numpy as np
import pytest

from cbsnet.cli.evaluate import evaluate
from cbsnet.cli.run_photos import run_photos
from cbsnet.cli.train import train
from cbsnet.data.palette import write_mask
from cbsnet.errors import UserError
from cbsnet.training.run_folder import RunFolder
from tests.helpers import TINY_RUN, write_drawn_folder


def test_a_new_class_that_renumbers_the_runs_own_is_refused(tmp_path):
    photos, run = write_drawn_folder(tmp_path / "photos"), f"run_dir={tmp_path / 'run'}"
    (photos / "class_names.txt").write_text("background\ncrack\nspalling\nrust\nalgae\n")
    train([*TINY_RUN, "trainer.max_steps=1", "data=folder", f"data.root={photos}", run])
    shutil.copy(photos / "images/photo00.png", photos / "images/new.png")
    write_mask(photos / "masks/new.png", 4 * np.eye(96, dtype=np.uint8))
    with pytest.raises(UserError, match="match them by name"):
        evaluate([run, "part=all"])
    with pytest.raises(UserError, match="photos now have"):  # for int8 and benchmark-fps
        run_photos(RunFolder(tmp_path / "run"))
    assert (
        evaluate([run, "part=all", "data=folder", f"data.root={photos}"])["test"]["iou"]["rust"] is not None
    )
