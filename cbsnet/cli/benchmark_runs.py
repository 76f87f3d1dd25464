"""The trained runs that `cbsnet benchmark-fps` measures."""

from dataclasses import fields
from pathlib import Path

import yaml

from cbsnet.cli.config import CONFIGS, Config
from cbsnet.errors import UserError
from cbsnet.studies.comparison.folder import runs_at
from cbsnet.training.run_folder import RunFolder, flatten, read_json
from cbsnet.training.settings import DeviceSettings

_MAY_DIFFER_IN_REPEATS = {"seed", "name", "run_dir", *(f"trainer.{f.name}" for f in fields(DeviceSettings))}


def runs_of(configs: dict[str, Config], root: Path) -> dict[str, list[RunFolder]]:
    """The finished runs of each model."""
    finished = [(run, _model_of(run)) for run in runs_at(root) if run.metrics.exists()]
    runs = {name: [run for run, model in finished if model == name] for name in configs}
    if not any(runs.values()):
        raise UserError(f"{root} holds no finished run of {', '.join(configs)}.")
    for repeats in runs.values():
        for run in repeats[1:]:
            _refuse_unless_repeat(run, repeats[0])
    return runs


def _model_of(run: RunFolder) -> str | None:
    """Models share classes, so a run is of the one whose settings are nearest to its own."""
    own = run.read_config()["model"]
    known = {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(CONFIGS.glob("model/*.yaml"))}
    differences = {
        name: sum(model.get(key) != own.get(key) for key in model | own)
        for name, model in known.items()
        if model.get("_target_") == own["_target_"]
    }
    return min(differences, key=differences.__getitem__, default=None)


def _refuse_unless_repeat(run: RunFolder, first: RunFolder) -> None:
    ours, theirs = dict(flatten(run.read_config())), dict(flatten(first.read_config()))
    for key in sorted((ours.keys() | theirs.keys()) - _MAY_DIFFER_IN_REPEATS):
        if ours.get(key) != theirs.get(key):
            raise UserError(
                f"{first.path} and {run.path} train the same model but differ in {key}. "
                "Give runs= a folder in which a model's runs differ only in their seed."
            )


def training_of(run: RunFolder) -> str:
    config, metrics = run.read_config(), read_json(run.metrics)
    steps = config["trainer"]["max_steps"]
    length = f"{steps} steps" if steps else f"{config['trainer']['epochs']} epochs"
    weights = "with" if config["model"]["pretrained"] else "without"
    synthetic = " (synthetic data)" if metrics["synthetic"] else ""
    return f"on {metrics['data']}{synthetic} for {length}, {weights} ImageNet weights"
