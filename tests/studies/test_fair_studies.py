"""What keeps a study's tables and sheets true. Most rows here need no training."""

import csv
import json
import shutil
import threading

import numpy as np
import pytest
import yaml
from filelock import FileLock
from PIL import Image

from cbsnet.cli import study_runs
from cbsnet.cli.compare import compare
from cbsnet.cli.study_plan import plan_study
from cbsnet.data.palette import write_mask
from cbsnet.errors import UserError
from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.comparison.scorer import Scorer
from tests.helpers import TINY_RUN, array_sample, write_drawn_folder


def own_study(folder, label="Edges"):
    content = {
        "title": "Mine",
        "columns": ["iou", "miou"],
        "figures": {"photos": {"kind": "sheet", "title": "Photos"}},
        "rows": {"edges": {"label": label, "method": "edges"}},
    }
    (folder / "mine.yaml").write_text(yaml.safe_dump(content), encoding="utf-8")
    return [f"study={folder / 'mine.yaml'}", "budget=smoke", "data.size=64", f"run_dir={folder / 'out'}"]


def table(folder):
    return list(csv.DictReader((folder / "table.csv").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(("taught", "iou"), [((1, 2), 100), ((1, 2, 3), 75)])
def test_rebar_counts_as_spalling_only_for_a_model_that_knows_none(taught, iou, tmp_path):
    truth = np.zeros((64, 64), np.uint8)
    truth[8:40, 8:40], truth[16:24, 8:40] = 2, 3  # a bar takes a quarter of the spall
    write_mask(tmp_path / "other/masks/a.png", truth)
    write_mask(tmp_path / "predicted/a.png", truth.clip(max=2))
    (tmp_path / "other/images").mkdir()
    Image.new("RGB", (64, 64), "grey").save(tmp_path / "other/images/a.png")
    data = write_drawn_folder(tmp_path / "data", keep=taught)
    given = ["study=generalisation", "budget=smoke", "data=folder", f"data.root={data}", "rows=mine"]
    given += [f"score_on.other.root={tmp_path / 'other'}", f"row.mine.predictions.other={tmp_path}/predicted"]
    compare([*given, f"run_dir={tmp_path / 'out'}"])
    (row,) = table(tmp_path / "out")
    assert float(row["IoU spalling"]) == iou
    assert ("with rebar counted as spalling" in row["Notes"]) == (3 not in taught)


def test_a_sheet_shows_a_rare_class():
    kinds = [(1, 1)] * 60 + [(2, 2)] * 2 + [(3, 3)] + [(1, 2)] * 30 + [(2, 3)] + [(0, 0)] * 9
    samples = [array_sample(str(n), np.array([kind], np.uint8)) for n, kind in enumerate(kinds)]
    photos = PhotoSet("test", "", samples, synthetic=False, key="")
    assert [sorted(each.present) for each in photos.sheet_photos("single_defects")] == [[1], [1], [2], [3]]
    assert [sorted(each.present) for each in photos.sheet_photos("several_defects")] == [
        *[[1, 2]] * 3,
        [2, 3],
    ]
    assert [sorted(each.present) for each in photos.sheet_photos("sheet")] == [[1], [2], [3], [1, 2]]


def test_a_missing_picture_is_drawn_again_and_the_scores_are_kept(tmp_path):
    compare(study := own_study(tmp_path))
    (scores,), (picture, *_) = tmp_path.rglob("scores.json"), tmp_path.rglob("scorings/*/*.jpg")
    before = scores.read_bytes(), picture.read_bytes()
    picture.unlink()
    compare(study)
    assert (scores.read_bytes(), picture.read_bytes()) == before


def test_a_second_study_on_a_folder_is_refused_and_changes_nothing(tmp_path, monkeypatch):
    study, score, refusals = own_study(tmp_path), Scorer.score, []

    def start_another(*arguments):
        monkeypatch.undo()
        with pytest.raises(UserError, match="Another study is running") as refusal:
            compare([*study, "data.seed=1"])
        refusals.append(refusal)
        assert not list((tmp_path / "out").glob("table*"))
        score(*arguments)

    monkeypatch.setattr(Scorer, "score", start_another)
    compare(study)
    assert len(refusals) == len(table(tmp_path / "out")) == 1


def test_a_stopped_study_leaves_the_split_of_its_tables_and_no_scraps(tmp_path, monkeypatch):
    compare(study := own_study(tmp_path))
    split, scrap = (tmp_path / "out/split.json").read_bytes(), tmp_path / "out/.partial-0.csv"
    scrap.touch()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Scorer, "score", interrupt)
    with pytest.raises(KeyboardInterrupt):
        compare([*study, "data.seed=1"])
    assert (tmp_path / "out/split.json").read_bytes() == split
    assert not scrap.exists()


def test_a_run_that_another_study_is_training_is_waited_for(tmp_path, monkeypatch):
    study = ["study=losses", "rows=dice", *TINY_RUN, "data.size=64", f"runs={tmp_path / 'runs'}"]
    compare([*study, f"run_dir={tmp_path / 'first'}"])
    (run,) = (tmp_path / "runs").iterdir()
    shutil.move(run / "metrics.json", tmp_path)
    training, waiting = threading.Event(), threading.Event()

    def other_study():
        with FileLock(run / ".study-lock"):
            training.set()
            if waiting.wait(60):
                shutil.move(tmp_path / "metrics.json", run)

    def when_waiting(text="", *more, **style):
        if str(text).startswith("Waiting"):
            waiting.set()

    threading.Thread(target=other_study).start()
    training.wait()
    monkeypatch.setattr(study_runs.console, "print", when_waiting)
    monkeypatch.setattr(study_runs, "train", None)
    compare([*study, f"run_dir={tmp_path / 'second'}"])
    assert table(tmp_path / "second") == table(tmp_path / "first")
    assert json.loads((tmp_path / "second/study.json").read_text())["runs"] == {"dice": [str(run)]}


@pytest.mark.parametrize("label", ["${oc.env:HOME}", r"Dice ${\alpha}$", r"a\${b} \\${c}"])
def test_a_label_is_not_interpolated(label, tmp_path):
    assert plan_study(own_study(tmp_path, label)).rows[0].row.label == label


def test_the_notes_give_what_changes_another_sets_scores_and_no_path():
    given = ["study=generalisation", "budget=smoke", "rows=hrnet", "row.hrnet.model.pretrained=/a/b/w32.pth"]
    given += ["score_on.cfd.root=/a/cfd", "score_on.cfd.exclude=[001]"]
    assert plan_study(given).changes == ["row.hrnet.model.pretrained=w32.pth", "score_on.cfd.exclude=[001]"]
    assert plan_study([*given, "+trainer.start_from=/a/first/"]).changes[0] == "+trainer.start_from=first/"
