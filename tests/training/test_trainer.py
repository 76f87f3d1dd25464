"""Runs that are killed, or shared by processes, against an unbroken run in one."""

import json
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from cbsnet.cli.train import train
from cbsnet.training import trainer
from cbsnet.training.run_folder import RunFolder, flatten, read_json
from tests.helpers import TINY_RUN

# 3 photos to validate on and to test on, and a batch of 5: none divides evenly between two processes.
RUN = [*TINY_RUN, "data.size=96", "data.count=30", "input.mode=crop", "loss=ce_dice", "trainer.batch_size=5"]
RUN += [
    "trainer.max_steps=12",
    "trainer.validate_every=4",
    "trainer.checkpoint_minutes=0",
    "optimiser.lr=0.02",
]


def start(script, *overrides):
    arguments = [sys.executable, "-m", f"scripts.{script}", *overrides]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(script, *overrides):
    process = start(script, *overrides)
    output, _ = process.communicate(timeout=600)
    assert process.returncode == 0, output
    return output


def assert_same_run(first, second):
    assert first.metrics.read_text() == second.metrics.read_text()
    assert first.history.read_text() == second.history.read_text()
    torch.testing.assert_close(load_file(first.best_model), load_file(second.best_model), rtol=0, atol=0)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    run = RunFolder(tmp_path_factory.mktemp("unbroken"))
    train([*RUN, f"run_dir={run.path}"])
    return run


def test_a_killed_run_ends_like_an_unbroken_one(unbroken, tmp_path):
    run = RunFolder(tmp_path)
    process = start("train", *RUN, f"run_dir={tmp_path}")
    while not run.best_model.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert not run.metrics.exists()
    train([*RUN, f"run_dir={tmp_path}", "trainer.workers=2"])
    assert_same_run(run, unbroken)


@pytest.mark.parametrize("fatal", ["save_checkpoint", "save_model", "score"])
def test_so_does_one_that_dies_at_each_turn_of_a_delicate_step(unbroken, tmp_path, monkeypatch, fatal):
    real, calls = getattr(trainer, fatal), []

    def dies_every_other_time(*arguments, **options):
        calls.append(fatal)
        if len(calls) % 2 and len(calls) < 6:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    monkeypatch.setattr(trainer, fatal, dies_every_other_time)
    deaths = 0
    while not RunFolder(tmp_path).metrics.exists():
        try:
            train([*RUN, f"run_dir={tmp_path}"])
        except KeyboardInterrupt:
            deaths += 1
    assert deaths
    assert_same_run(RunFolder(tmp_path), unbroken)


def test_two_processes_train_as_one_does(tmp_path):
    # Adam would blow rounding errors up into whole steps.
    steady = [*RUN, "optimiser=sgd", "trainer.max_steps=6"]
    alone, shared = RunFolder(tmp_path / "alone"), RunFolder(tmp_path / "shared")
    expected = train([*steady, f"run_dir={alone.path}"])
    output = finish("train", *steady, f"run_dir={shared.path}", "trainer.devices=2")
    assert "2 × CPU" in output and output.count("Scores in %") == 1
    torch.testing.assert_close(
        load_file(shared.best_model), load_file(alone.best_model), rtol=0.01, atol=1e-3
    )
    assert dict(flatten(read_json(shared.metrics))) == pytest.approx(dict(flatten(expected)), abs=1e-3)
    torch.testing.assert_close(read_json(shared.history), read_json(alone.history), rtol=0, atol=1e-3)


def test_two_processes_count_each_photo_once(unbroken):
    finish(
        "evaluate",
        f"run_dir={unbroken.path}",
        "trainer.accelerator=cpu",
        "trainer.devices=2",
        "trainer.precision=fp32",
    )
    shared = json.loads((unbroken.path / "evaluations" / "drawn" / "metrics.json").read_text())
    assert shared["test"] == json.loads(unbroken.metrics.read_text())["test"]


def test_the_rate_rises_and_then_follows_pytorchs_cosine():
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50)
    for step in range(50):
        assert trainer.rate_factor(step, 50, 0) == pytest.approx(schedule.get_last_lr()[0])
        assert trainer.rate_factor(step, 50, 0.1) == pytest.approx(
            schedule.get_last_lr()[0] * min(1, (step + 1) / 5)
        )
        optimiser.step()
        schedule.step()
