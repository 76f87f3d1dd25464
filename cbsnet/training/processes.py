"""The devices and processes that a run uses, and how they share work."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import cv2
import torch
from lightning_fabric import Fabric
from torch import distributed
from torch.utils.data import DataLoader, Dataset

from cbsnet.errors import UserError
from cbsnet.hardware import best_device, fastest_dtype, keep_freed_memory
from cbsnet.training.settings import DeviceSettings

T = TypeVar("T")

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_FABRIC_PRECISIONS: dict[torch.dtype, Any] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}


@dataclass(frozen=True)
class Processes:
    fabric: Fabric
    dtype: torch.dtype
    workers: int  # that read data, for each process

    def __str__(self) -> str:
        device = self.fabric.device
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
        count = f"{self.fabric.world_size} × " if self.fabric.world_size > 1 else ""
        return f"{count}{name}, {str(self.dtype).removeprefix('torch.')}"

    def gather(self, mine: T) -> list[T]:
        """Every process's value, in the order of their ranks."""
        everyones = [mine] * self.fabric.world_size
        if len(everyones) > 1:
            distributed.all_gather_object(everyones, mine)
        return everyones

    def on_first(self, action: Callable[[], T]) -> T:
        """Let the first process act for all. They all get its result, or its error."""
        outcome = _result_or_error(action) if self.fabric.is_global_zero else None
        return _raise_if_error(self.fabric.broadcast(outcome))

    def made_ahead(self, make: Callable[[Any], T], keys: Iterable[Any]) -> Iterator[T]:
        """`make` of each key, in order, from the data workers."""
        loader: DataLoader[Any] = DataLoader(
            _Making(make),
            sampler=keys,
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=self.workers,
            worker_init_fn=_use_one_thread,
            pin_memory=self.fabric.device.type == "cuda",
        )
        return map(_raise_if_error, loader)


@dataclass(frozen=True)
class _Making(Dataset[Any]):
    make: Callable[[Any], Any]

    def __getitem__(self, key: Any) -> Any:
        return _result_or_error(partial(self.make, key))


def _result_or_error(action: Callable[[], T]) -> T | Exception:
    """An error that is to cross to another process goes as a value, which keeps its kind and its message."""
    try:
        return action()
    except (UserError, OSError) as error:
        return error


def _raise_if_error(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _unchanged(made: T) -> T:
    return made


def _use_one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)


def launch(settings: DeviceSettings, batch_size: int) -> Processes:
    """Choose what was left to `auto`, and start the other processes, if any: they rerun the command."""
    kind = best_device().type if settings.accelerator == "auto" else settings.accelerator
    if kind not in ("cpu", "cuda", "mps"):
        raise UserError(f"trainer.accelerator is auto, cpu, cuda or mps, not '{kind}'.")
    if not getattr(torch, kind).is_available():
        raise UserError(f"trainer.accelerator is {kind}, but PyTorch finds no such device here.")
    dtype = _dtype(settings.precision, torch.device(kind))

    gpus = torch.cuda.device_count() if kind == "cuda" else 0
    linked = gpus if distributed.is_available() and distributed.is_nccl_available() else 1  # not on Windows
    devices = settings.devices or max(1, min(gpus, linked, batch_size // settings.num_nodes))
    if devices * settings.num_nodes > batch_size:
        raise UserError(f"{batch_size} photos at a time are too few to give each process one.")
    if 0 < gpus < devices:
        raise UserError(f"trainer.devices is {devices}, but this machine has {gpus}.")

    if kind == "cpu":
        keep_freed_memory()
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    try:
        fabric = Fabric(
            accelerator=kind,
            devices=devices,
            num_nodes=settings.num_nodes,
            precision=_FABRIC_PRECISIONS[dtype],
        )
        fabric.launch()
    except ValueError as error:  # they do not fit what torchrun or SLURM started
        raise UserError(f"Check trainer.devices and trainer.num_nodes. {error}") from None
    # On a CPU, workers would only take cores from the network.
    spare_cores = 0 if kind == "cpu" else min(8, (os.cpu_count() or 1) // devices - 1)
    return Processes(fabric, dtype, max(0, spare_cores) if settings.workers is None else settings.workers)


def _dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        return fastest_dtype(device)
    if precision not in _DTYPES or (precision, device.type) == ("fp16", "cpu"):
        raise UserError(f"trainer.precision is auto, fp32, bf16 or, on a GPU, fp16, not '{precision}'.")
    return _DTYPES[precision]
