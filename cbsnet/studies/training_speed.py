"""The trainer against the loop that one would write by hand, on the same network, loss and crops."""

import copy
import time
from collections.abc import Iterator
from itertools import count, islice

import torch
from lightning_fabric.utilities import move_data_to_device
from torch import Tensor, nn

from cbsnet.data.crops import Crops
from cbsnet.hardware import best_device
from cbsnet.training.processes import launch
from cbsnet.training.run import Run
from cbsnet.training.run_folder import RunFolder
from cbsnet.training.trainer import Trainer

_WARM_UP_STEPS = 3


def crops_per_second(run: Run, scratch: RunFolder, steps: int) -> dict[str, float]:
    """Both include reading and augmenting the data."""
    crops = run.training_data(run.data.new_split(), scratch).train
    # The plain loop goes first, as the trainer's set-up changes the allocator for the whole process.
    seconds = {"plain float32 loop": _time(_plain_steps(run, crops), steps)}
    scratch.drop_cache()
    processes = launch(run.settings, run.settings.batch_size)
    trainer = Trainer(processes, run.task, run.network, run.make_optimiser, run.settings, scratch)
    seconds[f"trainer ({processes})"] = _time(trainer.steps(crops, _WARM_UP_STEPS + steps), steps)
    return {name: steps * run.settings.batch_size / taken for name, taken in seconds.items()}


def _time(loop: Iterator[object], steps: int) -> float:
    list(islice(loop, _WARM_UP_STEPS))
    start = time.perf_counter()
    list(islice(loop, steps))
    return time.perf_counter() - start


def _channels_first(_network: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].contiguous()


def _plain_steps(run: Run, crops: Crops) -> Iterator[float]:
    device = best_device()
    network = copy.deepcopy(run.network).to(device).train()
    network.register_forward_pre_hook(_channels_first)
    optimiser = run.make_optimiser(network.parameters())
    for first in count(0, run.settings.batch_size):
        batch = run.task.collate([crops[first + n] for n in range(run.settings.batch_size)])
        loss = torch.stack(list(run.task.losses(network, move_data_to_device(batch, device)).values())).sum()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        yield loss.item()
