"""The photos that a finished run learnt from and was scored on."""

from dataclasses import dataclass
from pathlib import Path

from cbsnet.cli.data_config import open_run_data
from cbsnet.data.crops import Pool
from cbsnet.data.sample import Sample
from cbsnet.training.run_folder import RunFolder, read_json


@dataclass(frozen=True)
class RunPhotos:
    name: str
    train: list[Pool]
    val: list[Sample]
    test: list[Sample]


def run_photos(run: RunFolder, moved_to: Path | None = None) -> RunPhotos:
    config = run.read_config()
    if moved_to and "root" in config["data"]:
        config["data"]["root"] = str(moved_to)
    data, split = open_run_data(config), read_json(run.split)
    name = data.name + " (synthetic)" * data.synthetic
    return RunPhotos(name, data.pools(split, "train"), data.part(split, "val"), data.part(split, "test"))
