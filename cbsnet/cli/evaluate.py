"""`cbsnet evaluate`: a finished run, scored on its own test photos or on another set."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cbsnet.cli.config import checked, load_config
from cbsnet.cli.console import console
from cbsnet.cli.data_config import open_source
from cbsnet.cli.score_table import print_scores
from cbsnet.data.sample import Sample
from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_file import load_model
from cbsnet.training.held_out import choose_part, in_models_classes, not_learnt_from
from cbsnet.training.instance import InstanceTask
from cbsnet.training.monitor import progress_bars
from cbsnet.training.processes import launch
from cbsnet.training.run_data import SavedSplit, Source
from cbsnet.training.run_folder import RunFolder, new_folder, read_json, write_json
from cbsnet.training.scoring import score
from cbsnet.training.semantic import SemanticTask
from cbsnet.training.settings import DeviceSettings
from cbsnet.training.task import Task

# A stored config is never instantiated, so a run's task is found from the kind of its model.
_TASKS: dict[str, type[Task]] = {"semantic": SemanticTask, "instance": InstanceTask}


def _samples_to_score(source: Source, classes: Sequence[str], part: str, split: SavedSplit) -> list[Sample]:
    chosen = choose_part(in_models_classes(source, classes), source, part)
    samples = not_learnt_from(chosen, split) if part == "unseen" else chosen
    if left_out := len(chosen) - len(samples):
        console.print(f"Leaving out {left_out} photos that the run learnt from; part=all keeps them.")
    if not samples:
        raise UserError(f"No photo of {source.labelled_set.name} is left to score.")
    return samples


def evaluate(overrides: Sequence[str]) -> dict[str, Any]:
    own_data = not any(override.startswith("data=") for override in overrides)
    tweaks = [override for override in overrides if own_data and override.startswith("data.")]
    if tweaks:
        raise UserError(f"{tweaks[0]} needs a data set: add data=folder, or the name of another.")
    config = load_config("evaluate", overrides)
    if not config["run_dir"]:
        raise UserError("Say which run to score, with run_dir=DIR.")
    folder = RunFolder(Path(config["run_dir"]))
    trained_with, (network, info) = folder.read_config(), load_model(folder.path)
    source = open_source(trained_with["data"] if own_data else config["data"], "data")
    samples = _samples_to_score(source, info.classes, config["part"], read_json(folder.split))

    processes = launch(checked(DeviceSettings, config["trainer"], "trainer"), batch_size=len(samples))
    device = processes.fabric.device
    network.to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]
    label = re.sub(r"\W+", "_", source.labelled_set.name)
    out = processes.on_first(partial(new_folder, folder.path / "evaluations", label))
    scoring = {key: value for key, value in trained_with["task"].items() if key not in ("_target_", "loss")}
    with progress_bars(console) as progress:
        tested = score(processes, _TASKS[info.kind](info, **scoring), network, samples, progress, out)
    metrics = {
        "data": source.labelled_set.name,
        "synthetic": source.labelled_set.synthetic,
        "photos": len(samples),
        "test": tested.scores(),
        "config": config | ({"data": trained_with["data"]} if own_data else {}),
    }
    processes.on_first(partial(write_json, out / "metrics.json", metrics))
    print_scores(metrics)
    console.print(f"\nThe scores and plots are in {out}")
    return metrics
