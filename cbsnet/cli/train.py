"""`cbsnet train`: overrides to a run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from hydra.utils import get_object, instantiate

from cbsnet import BUNDLED_MODEL
from cbsnet.cli.config import Config, build, checked, load_config
from cbsnet.cli.console import console
from cbsnet.cli.data_config import open_run_data
from cbsnet.cli.score_table import print_scores
from cbsnet.data.augment import recipe
from cbsnet.data.sample import PARTS
from cbsnet.errors import UserError
from cbsnet.hardware import best_device
from cbsnet.inference.model_info import ModelInfo, read_info
from cbsnet.studies.comparison.keys import classes_key
from cbsnet.training.monitor import progress_bars
from cbsnet.training.processes import Processes, launch
from cbsnet.training.run import Run
from cbsnet.training.run_data import RunData, SavedSplit
from cbsnet.training.run_folder import RunFolder, dated_folder, read_json, write_json
from cbsnet.training.settings import InputSettings, TrainerSettings
from cbsnet.training.warm_start import starting_info, warm_network


def train_config(overrides: Sequence[str]) -> Config:
    """Unless they are given, the budget follows the hardware, and the name follows a swapped model."""
    given = dict(override.partition("=")[::2] for override in overrides)
    implied = [f"name={given['model']}"] if "model" in given else []
    if "budget" not in given:
        on_cpu = best_device().type == "cpu" or given.get("trainer.accelerator") == "cpu"
        implied.append("budget=cpu" if on_cpu else "budget=paper")
    if "trainer.epochs" in given:
        implied.append("trainer.max_steps=null")
    config = load_config("train", [*implied, *overrides])
    if config.get("loss") and "loss" not in config["task"]:
        raise UserError(f"{config['name']} has its own losses, so `loss` does not apply to it.")
    return config


def _adopt_starting_model(config: Config, overrides: Sequence[str]) -> None:
    """Fine-tuning builds its network as the one that it starts from was built, unless told otherwise."""
    given = {override.partition("=")[0].lstrip("+") for override in overrides}
    source = config["trainer"].get("start_from")
    if source and "experiment=finetune" in overrides and "model" not in given:
        info = read_info(starting_model(source))
        built = {key: value for key, value in info.arguments.items() if key != "num_classes"}
        asked = {key: value for key, value in config["model"].items() if f"model.{key}" in given}
        config["model"] = {"_target_": info.architecture, **built, "pretrained": False, **asked}


def starting_model(source: bool | str) -> Path:
    return BUNDLED_MODEL if source is True else Path(str(source))


def build_run(config: Config) -> Run:
    """Everything that can be wrong with a config fails here, before a folder is written."""
    settings = checked(TrainerSettings, config["trainer"], "trainer")
    inputs = checked(InputSettings, config["input"], "input")
    recipe(inputs.augment)
    if not isinstance(config["seed"], int) or config["seed"] < 0:
        raise UserError(f"seed is a whole number from 0, not {config['seed']}.")
    data = open_run_data(config)
    data.new_split()

    arguments = {
        key: value for key, value in config["model"].items() if key not in ("_target_", "pretrained")
    }
    info = ModelInfo(
        kind=get_object(config["task"]["_target_"]).kind,
        architecture=config["model"]["_target_"],
        arguments={"num_classes": len(data.classes), **arguments},
        classes=data.classes,
        resize=inputs.size if inputs.mode == "resize" else None,
        tile=inputs.tile,
        overlap=inputs.overlap,
        untaught=data.untaught,
        synthetic=data.synthetic and not settings.start_from,
        overview=inputs.overview,
        sure_lead=inputs.sure_lead,
        follow_cracks=inputs.follow_cracks,
    )
    if inputs.overview and info.kind != "semantic":
        raise UserError("input.overview is for semantic models.")
    if inputs.false_alarms and not settings.start_from:
        raise UserError("input.false_alarms needs trainer.start_from, the model whose false alarms they are.")
    task = build(config, "task", info=info)
    build(config, "optimiser", params=[torch.zeros(1)])
    torch.manual_seed(config["seed"])
    if source := settings.start_from:
        network = warm_network(starting_model(source), info)
        starting_task = build(config, "task", info=starting_info(starting_model(source), info))
    else:
        network, starting_task = build(config, "model", num_classes=len(data.classes)), None
    run = Run(
        data=data,
        task=task,
        network=network,
        make_optimiser=instantiate(config["optimiser"], _convert_="all", _partial_=True),
        inputs=inputs,
        settings=settings,
        seed=config["seed"],
        starting_task=starting_task,
    )
    try:
        run.try_one_batch()
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"This model, task and loss do not work together; try an experiment. ({error})"
        ) from None
    return run


def _claim(folder: RunFolder, config: Config, data: RunData) -> SavedSplit:
    folder.claim(config)
    if not folder.split.exists():
        write_json(folder.split, data.new_split())
    split = read_json(folder.split)
    data.require_unchanged(split)
    samples = [sample for part in PARTS for sample in data.part(split, part)]
    folder.require_same_meaning(classes_key(samples, data.classes))
    folder.follow(config)
    return split


def _announce(config: Config, run: Run, processes: Processes, split: SavedSplit) -> None:
    steps = run.settings.total_steps(len(split["train"]))
    shown = "photos resized to" if run.inputs.mode == "resize" else "crops of at most"
    batch = f"{run.settings.batch_size} {shown} {run.inputs.size} px"
    console.print(f"Budget: {config['budget']['name']}, {steps} steps of {batch}")
    console.print(f"Run folder: {config['run_dir']}")
    console.print("Split: " + ", ".join(f"{len(names)} {part}" for part, names in split.items()))
    if split["val"] == split["train"]:
        console.print("  With no photo to spare, validation uses the training photos", style="yellow")
    if unused := len(set(run.data.fingerprints).difference(*split.values())):
        console.print(
            f"  {unused} photos are left out: copies of held-out ones, or newer than this run", style="yellow"
        )
    millions = sum(parameter.numel() for parameter in run.network.parameters()) / 1e6
    weights = "ImageNet weights" if config["model"].get("pretrained") else "no ImageNet weights"
    if source := run.settings.start_from:
        weights = f"starting from {'the bundled model' if source is True else source}"
    console.print(f"Model: {config['name']}, {millions:.2f} M parameters, {weights}, on {processes}")


def train(overrides: Sequence[str]) -> dict[str, Any]:
    config = train_config(overrides)
    _adopt_starting_model(config, overrides)
    run = build_run(config)
    processes = launch(run.settings, run.settings.batch_size)
    config["run_dir"] = str(config["run_dir"] or processes.on_first(partial(dated_folder, config["name"])))
    folder = RunFolder(Path(config["run_dir"]))
    try:
        split = processes.on_first(partial(_claim, folder, config, run.data))
        _announce(config, run, processes, split)
        if folder.metrics.exists():
            console.print("This run is already finished.")
            metrics = read_json(folder.metrics)
        else:
            with progress_bars(console) as progress:
                metrics = run.train_and_test(processes, folder, split, progress)
    finally:
        folder.release()
    print_scores(metrics)
    console.print(f"\nThe best checkpoint, from step {metrics['step']}, and the plots are in {folder.path}")
    return metrics
