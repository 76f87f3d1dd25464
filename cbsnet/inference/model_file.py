"""A trained network and all that is needed to use it, in one safetensors file."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from torch import nn
from torch.overrides import TorchFunctionMode

from cbsnet.errors import UserError
from cbsnet.files import atomic_path
from cbsnet.inference.model_info import METADATA_KEY, ModelInfo, model_path, naming_damage, safetensors_info

_SPARE_BYTES = 2**30  # timm builds a whole encoder before it drops the stages that are not wanted
_ALLOCATORS = (torch.empty, torch.zeros, torch.ones, torch.eye, torch.full, torch.rand, torch.randn)


def save_model(path: Path, network: nn.Module, info: ModelInfo, *, halved: bool = False) -> None:
    """`halved` keeps kernels in float16. The statistics of normalisation could pass its range."""
    weights = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    if halved:
        weights |= {name: kernel.half() for name, kernel in weights.items() if kernel.ndim == 4}
    with atomic_path(path) as partial:  # save_file would make it readable to its owner alone
        partial.write_bytes(save(weights, {METADATA_KEY: info.to_json()}))


def load_model(path: Path) -> tuple[nn.Module, ModelInfo]:
    """Open a model file, or the best model of a run folder. Nothing in the file is run as code."""
    path = model_path(path)
    return parse_model(path.read_bytes(), path)


def parse_model(content: bytes, path: Path) -> tuple[nn.Module, ModelInfo]:
    info = safetensors_info(content, path)
    with naming_damage(path):
        with _MemoryLimit(2 * len(content) + _SPARE_BYTES):  # the file may hold float16
            network = untrained_network(info)
        network.load_state_dict(load(content))
    return network.eval(), info


def untrained_network(info: ModelInfo) -> nn.Module:
    module, _, name = info.architecture.rpartition(".")
    if module.startswith("cbsnet.models."):
        found = getattr(importlib.import_module(module), name)
        if issubclass(found, nn.Module) and found.__module__ == module:
            return found(**{**info.arguments, "pretrained": False})
    raise UserError(f"Only networks in cbsnet.models can be opened, not {info.architecture}.")


class _MemoryLimit(TorchFunctionMode):
    """A small file can describe a network of any size, so each tensor is counted before it is made."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self._left = most_bytes

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _ALLOCATORS:
            self._left -= func(*args, **kwargs | {"device": "meta"}).nbytes
            if self._left < 0:
                raise ValueError("it describes a network far larger than its weights")
        return func(*args, **kwargs)
