"""A trained network and all that is needed to use it, in one safetensors file."""

import importlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from cbsnet.errors import UserError
from cbsnet.files import atomic_path

FORMAT_VERSION = 1
BEST_MODEL = Path("checkpoints", "best.safetensors")  # within a run folder


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    kind: str  # "semantic" or "instance"
    architecture: str  # the network's class, with its module
    arguments: dict[str, Any]  # of its constructor
    classes: tuple[str, ...]  # by class number, background first
    resize: int | None  # the side that photos are squeezed to, or None for full resolution
    tile: int  # the longest side that the network sees at once
    overlap: int  # of neighbouring tiles
    untaught: tuple[
        str, ...
    ] = ()  # classes that only hold their number: no training photo had labels for them
    synthetic: bool = False  # trained on drawn photos alone


def save_model(path: Path, network: nn.Module, info: ModelInfo) -> None:
    weights = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    metadata = {"cbsnet": json.dumps({"format_version": FORMAT_VERSION, **asdict(info)})}
    with atomic_path(path) as partial:
        partial.write_bytes(save(weights, metadata))  # save_file would make it readable to its owner alone


def load_model(path: Path) -> tuple[nn.Module, ModelInfo]:
    """Open a model file, or the best model of a run folder. Nothing in the file is run as code."""
    if path.is_dir():
        path = path / BEST_MODEL
    if not path.is_file():
        raise UserError(f"There is no trained model at {path}.")
    try:
        info = _read_info(path)
        network = _network_class(info.architecture)(**{**info.arguments, "pretrained": False})
        network.load_state_dict(load_file(path))
    except (
        SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
        ImportError,
        AttributeError,
    ) as error:
        raise UserError(f"{path} is damaged, or is not a cbsnet model ({error}).") from error
    return network.eval(), info


def _read_info(path: Path) -> ModelInfo:
    with safe_open(path, "pt") as file:
        fields = json.loads(file.metadata()["cbsnet"])
    if fields.pop("format_version") > FORMAT_VERSION:
        raise UserError(f"{path} was saved by a newer cbsnet. Upgrade to open it.")
    for name in ("classes", "untaught"):
        fields[name] = tuple(fields.get(name, ()))
    return ModelInfo(**fields)


def _network_class(architecture: str) -> type[nn.Module]:
    module, _, name = architecture.rpartition(".")
    if module.startswith("cbsnet.models."):
        found = getattr(importlib.import_module(module), name)
        if issubclass(found, nn.Module) and found.__module__ == module:
            return found
    raise UserError(f"Only networks in cbsnet.models can be opened, not {architecture}.")
