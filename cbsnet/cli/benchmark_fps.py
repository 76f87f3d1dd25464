"""`cbsnet benchmark-fps`: CBS-Net's Table 6, or a comparison of runtimes."""

from collections.abc import Sequence
from pathlib import Path

import torch
from hydra.utils import get_object
from torch import nn

from cbsnet.cli.benchmark_runs import runs_of, training_of
from cbsnet.cli.benchmark_runtimes import compare_runtimes
from cbsnet.cli.benchmark_settings import Settings, read_settings
from cbsnet.cli.config import Config, build, load_config
from cbsnet.cli.console import console
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.errors import UserError
from cbsnet.inference.model_file import load_model
from cbsnet.studies.fps import count_flops, hardware, peak_bytes, time_network
from cbsnet.studies.runtime_tables import TILE_TITLE, without_empty_columns
from cbsnet.studies.tables import Cell, Column, Table
from cbsnet.training.run_folder import RunFolder, dated_folder, read_json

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


def benchmark_fps(overrides: Sequence[str]) -> Table:
    settings = read_settings(overrides)
    untrained = ["budget=paper", "model.pretrained=false"]
    configs = {
        name: load_config("train", [f"model={name}", *untrained])
        for name in (*settings.models, *settings.peers)
    }
    runs = runs_of(configs, Path(settings.runs)) if settings.runs else {}
    if not settings.compares_runtimes:
        folder = _output_folder(settings.run_dir, _TITLE)
        table = _table_6(settings, configs, runs)
        table.write(folder)
        table.print(console)
    else:
        for name, config in configs.items():
            if hasattr(get_object(config["model"]["_target_"]), "decode"):
                raise UserError(f"Runtimes are compared on semantic models, and {name} is none.")
        folder = _output_folder(settings.run_dir, TILE_TITLE)
        table = compare_runtimes(settings, configs, runs, folder)
    console.print(f"\nThe results are in {folder}, as Markdown, CSV and LaTeX.")
    return table


def _table_6(settings: Settings, configs: dict[str, Config], runs: dict[str, list[RunFolder]]) -> Table:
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
            notes.append(f"{name} is as trained {training_of(repeats[0])}.")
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
    return without_empty_columns(Table(_TITLE, _COLUMNS, rows, notes))


def _costs(network: nn.Module, settings: Settings) -> list[Cell]:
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


def _output_folder(run_dir: str | None, title: str) -> Path:
    if not run_dir:
        return dated_folder("fps")
    folder = Path(run_dir)
    folder.mkdir(parents=True, exist_ok=True)
    if any(title.encode() not in table.read_bytes() for table in folder.glob("table.*")):
        raise UserError(f"{folder} holds another table. Choose another run_dir.")
    return folder
