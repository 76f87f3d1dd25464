"""`cbsnet evaluate`: a finished run, scored on its own test photos or on another set."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cbsnet.cli.config import Config, checked, load_config
from cbsnet.cli.console import console
from cbsnet.cli.data_config import open_source
from cbsnet.cli.run_photos import own_data
from cbsnet.cli.score_table import print_scores
from cbsnet.data.sample import PARTS, Sample
from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_file import ModelInfo, load_model
from cbsnet.training.held_out import choose_part, in_models_classes, not_learnt_from
from cbsnet.training.instance import InstanceTask
from cbsnet.training.monitor import progress_bars
from cbsnet.training.processes import launch
from cbsnet.training.run_folder import RunFolder, new_folder, read_json, write_json
from cbsnet.training.scoring import score
from cbsnet.training.semantic import SemanticTask
from cbsnet.training.settings import DeviceSettings
from cbsnet.training.task import Task

# A stored config is never instantiated, so a run's task is found from the kind of its model.
_TASKS: dict[str, type[Task]] = {"semantic": SemanticTask, "instance": InstanceTask}


def _own_photos(folder: RunFolder, part: str) -> tuple[list[Sample], dict[str, Any]]:
    data, split = own_data(folder), read_json(folder.split)
    parts = [each for each in PARTS if part in (each, "all") or (part, each) == ("unseen", "test")]
    by_name = {sample.name: sample for each in parts for sample in data.part(split, each)}
    return list(by_name.values()), {"data": data.name, "synthetic": data.synthetic}


def _other_photos(folder: RunFolder, info: ModelInfo, config: Config) -> tuple[list[Sample], dict[str, Any]]:
    source = open_source(config["data"], "data")
    chosen = choose_part(in_models_classes(source, info.classes, info.untaught), source, config["part"])
    samples = not_learnt_from(chosen, read_json(folder.split)) if config["part"] == "unseen" else chosen
    if left_out := len(chosen) - len(samples):
        console.print(f"Leaving out {left_out} photos that the run learnt from; part=all keeps them.")
    if not samples:
        raise UserError(f"No photo of {source.labelled_set.name} is left to score.")
    return samples, {"data": source.labelled_set.name, "synthetic": source.labelled_set.synthetic}


def _evaluate_config(overrides: Sequence[str]) -> Config:
    config = load_config("evaluate", overrides)
    if not config["run_dir"]:
        raise UserError("Say which run to score, with run_dir=DIR.")
    if config["part"] not in ("unseen", "all", *PARTS):
        raise UserError(f"part is unseen, all, train, val or test, not '{config['part']}'.")
    return config


def evaluate(overrides: Sequence[str]) -> dict[str, Any]:
    config = _evaluate_config(overrides)
    folder = RunFolder(Path(config["run_dir"]))
    trained_with, (network, info) = folder.read_config(), load_model(folder.path)
    console.print(
        f"Model: {trained_with['name']}" + (", trained on synthetic data" if info.synthetic else "")
    )
    samples, about = (
        _other_photos(folder, info, config) if "data" in config else _own_photos(folder, config["part"])
    )

    processes = launch(checked(DeviceSettings, config["trainer"], "trainer"), batch_size=len(samples))
    device = processes.fabric.device
    network.to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]
    label = re.sub(r"\W+", "_", about["data"])
    out = processes.on_first(partial(new_folder, folder.path / "evaluations", label))
    scoring = {key: value for key, value in trained_with["task"].items() if key not in ("_target_", "loss")}
    with progress_bars(console) as progress:
        tested = score(processes, _TASKS[info.kind](info, **scoring), network, samples, progress, out)
    metrics = {**about, "photos": len(samples), "test": tested.scores(), "config": config}
    processes.on_first(partial(write_json, out / "metrics.json", metrics))
    print_scores(metrics, config["part"])
    console.print(f"\nThe scores and plots are in {out}")
    return metrics
