"""The photos that a finished run learnt from and was scored on."""

from dataclasses import dataclass
from pathlib import Path

from cbsnet.cli.data_config import open_run_data
from cbsnet.data.classes import class_key
from cbsnet.data.crops import Pool
from cbsnet.data.sample import Sample
from cbsnet.errors import UserError
from cbsnet.inference.model_info import read_info
from cbsnet.training.run_data import RunData
from cbsnet.training.run_folder import RunFolder, read_json


@dataclass(frozen=True)
class RunPhotos:
    name: str
    train: list[Pool]
    val: list[Sample]
    test: list[Sample]


def own_data(run: RunFolder, moved_to: Path | None = None) -> RunData:
    """The run's data as it is today, unless that numbers its classes otherwise than the model does."""
    config = run.read_config()
    if moved_to and "root" in config["data"]:
        config["data"]["root"] = str(moved_to)
    data, classes = open_run_data(config), read_info(run.best_model).classes
    if any(class_key(now) != class_key(then) for now, then in zip(data.classes, classes, strict=False)):
        raise UserError(
            f"The run's classes are {', '.join(classes[1:])}, but its photos now have "
            f"{', '.join(data.classes[1:])}. Restore them. `cbsnet evaluate` can also match them by name, "
            "with data=folder data.root=DIR."
        )
    return data


def run_photos(run: RunFolder, moved_to: Path | None = None) -> RunPhotos:
    data, split = own_data(run, moved_to), read_json(run.split)
    name = data.name + " (synthetic)" * data.synthetic
    return RunPhotos(name, data.pools(split, "train"), data.part(split, "val"), data.part(split, "test"))
