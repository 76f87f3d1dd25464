"""A study redoes nothing that only moved, and reuses nothing that changed."""

import json
import shutil

import pytest

from cbsnet.cli import study_runs
from cbsnet.cli.compare import compare
from cbsnet.cli.evaluate import evaluate
from cbsnet.cli.train import train
from cbsnet.data.readers import open_dataset
from cbsnet.errors import UserError
from cbsnet.studies.comparison import export
from cbsnet.studies.comparison.folder import runs_at
from cbsnet.studies.comparison.keys import classes_key
from cbsnet.training.trainer import Trainer
from tests.helpers import TINY_RUN, write_drawn_folder
from tests.model_files import write_model

SHORT = [*TINY_RUN, "trainer.max_steps=2", "trainer.batch_size=2"]


def own_photos(project):
    return ["data=folder", f"data.root={project / 'photos'}"]


def study(project, *overrides):
    """The folder of its one run."""
    compare(["study=losses", "rows=dice", *SHORT, f"run_dir={project / 'out'}", *overrides])
    (run,) = runs_at(project / "out")
    return run.path


def stop_after_a_step(start, monkeypatch):
    step = Trainer._step

    def stopping(trainer, *arguments):
        if trainer.state.step:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", stopping)
        start("trainer.checkpoint_minutes=0")


def test_a_study_that_moves_with_its_photos_opens_and_carries_on(tmp_path, monkeypatch, capsys):
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    write_drawn_folder(first / "photos")
    stop_after_a_step(lambda more: study(first, *own_photos(first), more), monkeypatch)
    shutil.copytree(first, second)
    name = study(second, *own_photos(second)).name
    assert "Carrying on from step 1 of 2" in capsys.readouterr().out

    second.rename(third)
    (run,) = runs_at(third / "out")
    assert run.path == third / "out/runs" / name
    monkeypatch.setattr(study_runs, "train", None)
    assert study(third, *own_photos(third)) == run.path
    assert f"Scoring Dice: {run.path}" in capsys.readouterr().out
    assert len(list(run.path.glob("scorings/*"))) == 1
    shutil.rmtree(first)
    assert evaluate([f"run_dir={run.path}"])["photos"] == len(json.loads(run.split.read_text())["test"])
    with pytest.raises(UserError, match="Give one of its runs"):
        evaluate([f"run_dir={third / 'out'}"])


def test_a_run_carries_on_with_photos_that_moved_but_with_no_others(tmp_path, monkeypatch, capsys):
    first, second, other = (tmp_path / name for name in ("first", "second", "other"))
    given = [*SHORT, f"run_dir={tmp_path / 'run'}"]
    write_drawn_folder(first / "photos")
    write_drawn_folder(other / "photos", seed=1)
    stop_after_a_step(lambda more: train([*given, *own_photos(first), more]), monkeypatch)
    with pytest.raises(UserError, match="different config"):
        train([*given, *own_photos(other)])
    first.rename(second)
    with pytest.raises(UserError, match="changed or gone"):
        train([*given, *own_photos(other)])
    tested = train([*given, *own_photos(second)])
    assert "Carrying on from step 1 of 2" in capsys.readouterr().out
    assert evaluate(given[-1:])["photos"] == tested["photos"]


def test_a_changed_legend_is_trained_anew(tmp_path):
    legend = write_drawn_folder(tmp_path / "photos") / "class_names.txt"
    legend.write_text("background\ncrack\nspalling\nrebar\n")
    before = study(tmp_path, *own_photos(tmp_path))
    legend.write_text("background\nspalling\ncrack\nrebar\n")
    assert study(tmp_path, *own_photos(tmp_path)) != before


def test_a_run_does_not_carry_on_under_a_changed_legend(tmp_path, monkeypatch, capsys):
    given = [*SHORT, *own_photos(tmp_path), f"run_dir={tmp_path / 'run'}"]
    legend = write_drawn_folder(tmp_path / "photos") / "class_names.txt"
    legend.write_text(first := "background\ncrack\nspalling\nrebar\n")
    stop_after_a_step(lambda more: train([*given, more]), monkeypatch)
    legend.write_text("background\nspalling\ncrack\nrebar\n")
    with pytest.raises(UserError, match="edited legend"):
        train(given)
    legend.write_text(first)
    train(given)
    assert "Carrying on from step 1 of 2" in capsys.readouterr().out


def test_swapped_classes_are_noticed_where_every_photo_has_both(tmp_path):
    (tmp_path / "labels").mkdir()
    for photo in (write_drawn_folder(tmp_path, count=2) / "images").iterdir():
        (tmp_path / "labels" / f"{photo.stem}.txt").write_text("0 0 0 .2 0 .2 .2\n1 .5 .5 1 .5 1 1\n")
    shutil.rmtree(tmp_path / "masks")
    keys = []
    for names in ("crack, spalling", "spalling, crack", "crack, spalling"):
        (tmp_path / "data.yaml").write_text(f"names: [{names}]")
        found = open_dataset(tmp_path)
        assert all(sample.present == {1, 2} for sample in found.samples)
        keys.append(classes_key(found.samples, found.classes))
    assert keys[0] == keys[2] != keys[1]


def test_another_model_to_start_from_is_trained_anew(tmp_path):
    start, runs = tmp_path / "start", []
    for seed in (1, 2):
        shutil.rmtree(start, ignore_errors=True)
        train([*SHORT, "data.size=64", f"seed={seed}", f"run_dir={start}"])
        runs.append(study(tmp_path, "data.size=64", f"+trainer.start_from={start}"))
    assert runs[0] != runs[1]


def test_a_row_that_starts_from_a_model_needs_no_download(tmp_path, monkeypatch):
    monkeypatch.setattr(study_runs, "_why_no_weights", None)
    start = f"+trainer.start_from={write_model(tmp_path / 'own.safetensors')}"
    study(tmp_path, "data.size=64", "model.pretrained=true", start)
    assert "those of trainer.start_from" in (tmp_path / "out/table.md").read_text("utf-8")


def test_a_run_under_the_name_that_0_2_0_gave_it_is_reused(tmp_path, monkeypatch):
    stored = tmp_path / "out/runs/cbsnet_dice-a38ca3b0ee5ab1e1"
    study(tmp_path, "data.size=64").rename(stored)
    monkeypatch.setattr(study_runs, "train", None)
    assert study(tmp_path, "data.size=64") == stored


def test_a_stopped_export_leaves_no_photos_and_can_be_run_again(tmp_path, monkeypatch):
    given = ["study=losses", *SHORT, "data.size=64", "export=true", f"run_dir={tmp_path}"]

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export, "write_text", interrupt)
        compare([*given, "data.count=30"])
    assert not (tmp_path / "photos").exists()
    compare(given)
    assert len(list(tmp_path.glob("*/images/*/*"))) == 20
