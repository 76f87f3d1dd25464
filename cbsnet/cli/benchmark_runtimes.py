"""`cbsnet benchmark-fps` with runtimes, precisions or peers."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch

from cbsnet.cli.benchmark_runs import training_of
from cbsnet.cli.benchmark_settings import Settings
from cbsnet.cli.config import Config, build
from cbsnet.cli.console import console
from cbsnet.cli.run_photos import run_photos
from cbsnet.data.crops import Pool
from cbsnet.data.drawn import drawn_set
from cbsnet.data.sample import DEFAULT_CLASSES, Sample
from cbsnet.hardware import keep_freed_memory
from cbsnet.inference.model_file import save_model
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.openvino_runtime import default_precision
from cbsnet.studies.fps import machine
from cbsnet.studies.runtime_speed import BASE, PLAIN, Contender, PhotoTiming, Setup
from cbsnet.studies.runtime_tables import Measured, photo_table, plot_speed_and_accuracy, tile_table
from cbsnet.studies.tables import Table
from cbsnet.training.run_folder import RunFolder


def compare_runtimes(
    settings: Settings, configs: dict[str, Config], runs: dict[str, list[RunFolder]], folder: Path
) -> Table:
    asked = [Setup(*setup) for setup in settings.setups()]
    setups = list(dict.fromkeys([BASE, *filter(Setup.is_possible, asked)]))
    for name in (*settings.runtimes, *settings.precisions):
        if not any(name in setup for setup in setups):
            console.print(f"Leaving out {name}, which cannot be run so on this machine.", style="yellow")
    with tempfile.TemporaryDirectory() as scratch:
        contenders = [
            _trained(name, runs[name][0], settings.scored)
            if runs.get(name)
            else _untrained(name, config, Path(scratch))
            for name, config in configs.items()
        ]
        trainings = [
            f"{name} is as trained {training_of(runs[name][0])}."
            if runs.get(name)
            else f"{name} is untrained."
            for name in configs
        ]
        measured, whole = _measured(contenders, setups, settings)
    if whole:
        whole = replace(whole, notes=[*whole.notes, *trainings])
    notes = [
        *trainings,
        *(f"{each.name} is scored on {len(each.test)} test photos." for each in contenders if each.test),
    ]
    if any(setup.precision == "int8" for setup in setups):
        notes += [
            f"In int8, {each.name} keeps its sensitive layers in floats, which is slower."
            for each in contenders
            if each.int8.cautious
        ]

    method = (
        f"{settings.images} tiles of {settings.size} × {settings.size} px, one at a time, on {_machine()}."
    )
    table = tile_table(measured, settings.peers, [method, *notes])
    if any(miou is not None for _, miou in measured.values()):
        plot_speed_and_accuracy(folder / "speed-accuracy.png", measured, method)
    for name, written in (("table", table), ("table-photo", whole)):
        if written:
            written.write(folder, name)
            written.print(console)
    return table


def _machine() -> str:
    return f"{machine()}, PyTorch {torch.__version__}, OpenVINO {version('openvino')}"


def _measured(
    contenders: Sequence[Contender], setups: Sequence[Setup], settings: Settings
) -> tuple[Measured, Table | None]:
    """Freed memory cannot be let go again once it is kept, so what runs without that comes first."""
    megapixels, tiles = settings.megapixels, (settings.size, settings.images)
    console.print("Measuring plain PyTorch" + f", and a photo of {megapixels:g} MP" * bool(megapixels))
    plain = {each.name: each.measure(PLAIN, *tiles) for each in contenders}
    whole = _whole_photo(contenders, settings) if megapixels else None
    keep_freed_memory()
    measured = {}
    for each in contenders:
        measured[each.name, PLAIN] = plain[each.name]
        for setup in setups:
            console.print(f"Measuring {each.name} in {' '.join(setup)}")
            measured[each.name, setup] = each.measure(setup, *tiles)
    return measured, whole


def _whole_photo(contenders: Sequence[Contender], settings: Settings) -> Table:
    def times(chosen: Sequence[Contender], setup: Setup | None = None) -> list[tuple[str, PhotoTiming]]:
        return [(each.name, each.time_photo(settings.megapixels, setup)) for each in chosen]

    peers = [each for each in contenders if each.name in settings.peers]
    ours = times([each for each in contenders if each not in peers])
    theirs = times(peers, Setup("openvino", default_precision())) + times(peers, PLAIN)
    keep_freed_memory()
    theirs += times(peers, BASE)
    method = (
        f"cbsnet.load(model).predict on a drawn array of {settings.megapixels:g} MP, on {_machine()}. "
        "Peers get the same tiler. The first photo includes compiling; × is a speed-up on later ones."
    )
    return photo_table(ours, theirs, [method])


def _trained(name: str, run: RunFolder, most: int | None) -> Contender:
    photos = run_photos(run)
    val, test = (_spread(samples, most) for samples in (photos.val, photos.test))
    return Contender(name=name, file=run.best_model, train=photos.train, val=val, test=test)


def _spread(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    count = min(most or len(samples), len(samples))
    return [samples[n * len(samples) // count] for n in range(count)]


def _untrained(name: str, config: Config, scratch: Path) -> Contender:
    arguments = {
        key: value for key, value in config["model"].items() if key not in ("_target_", "pretrained")
    }
    info = ModelInfo(
        kind="semantic",
        architecture=config["model"]["_target_"],
        arguments={"num_classes": len(DEFAULT_CLASSES), **arguments},
        classes=DEFAULT_CLASSES,
        resize=None,
        tile=config["input"]["tile"],
        overlap=config["input"]["overlap"],
    )
    torch.manual_seed(0)
    file = scratch / f"{name}.safetensors"
    save_model(file, build(config, "model", num_classes=len(DEFAULT_CLASSES)), info)
    return Contender(name=name, file=file, train=[Pool(drawn_set(count=1, size=256).samples)])
