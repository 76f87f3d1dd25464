"""`cbsnet benchmark-training`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from cbsnet.cli.console import console
from cbsnet.cli.train import build_run, train_config
from cbsnet.studies.training_speed import crops_per_second
from cbsnet.training.run_folder import RunFolder


def benchmark_training(overrides: Sequence[str]) -> None:
    run = build_run(train_config(["trainer.max_steps=20", "trainer.devices=1", *overrides]))
    with tempfile.TemporaryDirectory() as scratch:
        speeds = crops_per_second(run, RunFolder(Path(scratch)), run.settings.max_steps or 20)
    for name, speed in speeds.items():
        console.print(f"{name}: {speed:.2f} crops a second")
    plain, ours = speeds.values()
    console.print(f"The trainer is {ours / plain:.2f}× as fast.")
