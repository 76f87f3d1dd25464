"""`cbsnet benchmark-fps`: CBS-Net's Table 6."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

import torch
from torch import nn

from cbsnet.cli.config import Config, build, checked, load_config
from cbsnet.cli.console import console
from cbsnet.data.drawn import SMALLEST_SIZE
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.errors import UserError
from cbsnet.inference.model_file import load_model
from cbsnet.studies.comparison.folder import runs_at
from cbsnet.studies.fps import count_flops, hardware, peak_bytes, time_network
from cbsnet.studies.tables import Cell, Column, Table
from cbsnet.training.run_folder import RunFolder, flatten, new_folder, read_json
from cbsnet.training.settings import DeviceSettings
from solo.network import SIDE_MULTIPLE

_TITLE = "Size and speed of the models (CBS-Net's Table 6)"
_COLUMNS = (
    Column("Model"),
    Column("Params, M"),
    Column("GFLOPs", 1),
    Column("FPS"),
    Column("Median, ms", 1),
    Column("p95, ms", 1),
    Column("Peak memory, MiB", 0),
    Column("mIoU, %"),
    *(Column(name, paper=True) for name in ("Params, M", "FPS", "mIoU, %")),
)
_PAPERS_FIGURES = {
    "resunet": (43.93, 36.89, 73.83),
    "hrnet": (29.53, 15.36, 74.27),
    "segformer": (47.23, 19.89, 74.62),
    "utcdnet": (46.92, 19.23, 75.05),
    "cbsnet": (28.63, 38.72, 78.51),
}
_CAVEATS = {
    "sddnet": "sddnet is an approximation.",
    "utcdnet": "utcdnet is an approximation.",
    "segformer": "segformer's encoder is under NVIDIA's non-commercial licence.",
}
_MAY_DIFFER_IN_REPEATS = {"seed", "name", "run_dir", *(f"trainer.{f.name}" for f in fields(DeviceSettings))}


@dataclass
class _Settings:
    models: list[str]
    size: int
    images: int
    run_dir: str | None
    runs: str | None

    def __post_init__(self) -> None:
        if self.size < SMALLEST_SIZE or self.size % SIDE_MULTIPLE:
            raise UserError(f"size is a multiple of {SIDE_MULTIPLE} from {SMALLEST_SIZE}, not {self.size}.")
        if self.images < 1:
            raise UserError(f"images must be at least 1, not {self.images}.")
        if not self.models:
            raise UserError("Name at least one model, as in 'models=[cbsnet,hrnet]'.")


def benchmark_fps(overrides: Sequence[str]) -> Table:
    config = load_config("benchmark_fps", overrides)
    if isinstance(config["models"], str):
        config["models"] = [config["models"]]
    settings = checked(_Settings, config, "benchmark_fps")
    untrained = ["budget=paper", "model.pretrained=false"]
    configs = {name: load_config("train", [f"model={name}", *untrained]) for name in settings.models}
    runs = _runs_of(configs, Path(settings.runs)) if settings.runs else {}
    folder = _output_folder(settings.run_dir)

    rows: list[list[Cell]] = []
    notes = [
        f"{settings.images} photos of {settings.size} × {settings.size} px, one at a time, on {hardware()}.",
        "A multiply-add is two FLOPs. Peak memory is the weights and the tensors of one pass.",
    ]
    for name, model_config in configs.items():
        console.print(f"Measuring {name}")
        repeats = runs.get(name, [])
        torch.manual_seed(0)
        if repeats:
            network = load_model(repeats[0].path)[0]
            notes.append(f"{name} is as trained {_training_of(repeats[0])}.")
        else:
            network = build(model_config, "model", num_classes=len(DEFAULT_CLASSES))
            if hasattr(network, "decode"):
                notes.append(
                    f"{name} is untrained, so the masks that it draws, and their cost, are arbitrary."
                )
        scores = [read_json(run.metrics)["test"]["miou"] for run in repeats]
        miou = [100 * score for score in scores if score is not None]
        rows.append([name, *_costs(network, settings), miou, *_PAPERS_FIGURES.get(name, [None] * 3)])
    notes += [_CAVEATS[name] for name in configs if name in _CAVEATS]

    table = _without_empty_columns(rows, notes)
    table.write(folder)
    table.print(console)
    console.print(f"\nThe table is in {folder}, as Markdown, CSV and LaTeX.")
    return table


def _costs(network: nn.Module, settings: _Settings) -> list[Cell]:
    timing = time_network(network, size=settings.size, images=settings.images)
    peak = peak_bytes(network, settings.size)
    return [
        sum(parameter.numel() for parameter in network.parameters()) / 1e6,
        count_flops(network, settings.size) / 1e9,
        timing.fps,
        timing.median_ms,
        timing.p95_ms,
        peak and peak / 2**20,
    ]


def _without_empty_columns(rows: list[list[Cell]], notes: list[str]) -> Table:
    kept = [n for n in range(len(_COLUMNS)) if any(row[n] not in (None, []) for row in rows)]
    return Table(_TITLE, [_COLUMNS[n] for n in kept], [[row[n] for n in kept] for row in rows], notes)


def _output_folder(run_dir: str | None) -> Path:
    if not run_dir:
        return new_folder(Path("runs").resolve(), f"{datetime.now():%Y%m%d-%H%M%S}-fps")
    folder = Path(run_dir)
    folder.mkdir(parents=True, exist_ok=True)
    if any(_TITLE.encode() not in table.read_bytes() for table in folder.glob("table.*")):
        raise UserError(f"{folder} holds another table. Choose another run_dir.")
    return folder


def _runs_of(configs: dict[str, Config], root: Path) -> dict[str, list[RunFolder]]:
    """The finished runs of each model."""
    finished = [
        (run, run.read_config()["model"]["_target_"]) for run in runs_at(root) if run.metrics.exists()
    ]
    runs = {
        name: [run for run, target in finished if target == config["model"]["_target_"]]
        for name, config in configs.items()
    }
    if not any(runs.values()):
        raise UserError(f"{root} holds no finished run of {', '.join(configs)}.")
    for repeats in runs.values():
        for run in repeats[1:]:
            _refuse_unless_repeat(run, repeats[0])
    return runs


def _refuse_unless_repeat(run: RunFolder, first: RunFolder) -> None:
    ours, theirs = dict(flatten(run.read_config())), dict(flatten(first.read_config()))
    for key in sorted((ours.keys() | theirs.keys()) - _MAY_DIFFER_IN_REPEATS):
        if ours.get(key) != theirs.get(key):
            raise UserError(
                f"{first.path} and {run.path} train the same model but differ in {key}. "
                "Give runs= a folder in which a model's runs differ only in their seed."
            )


def _training_of(run: RunFolder) -> str:
    config, metrics = run.read_config(), read_json(run.metrics)
    steps = config["trainer"]["max_steps"]
    length = f"{steps} steps" if steps else f"{config['trainer']['epochs']} epochs"
    weights = "with" if config["model"]["pretrained"] else "without"
    synthetic = " (synthetic data)" if metrics["synthetic"] else ""
    return f"on {metrics['data']}{synthetic} for {length}, {weights} ImageNet weights"
