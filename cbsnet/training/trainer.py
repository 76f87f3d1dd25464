"""The one training loop. It minimises the sum of a task's losses, and knows no model."""

import inspect
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from rich.progress import Progress
from torch import Tensor, nn
from torch.optim import Optimizer

from cbsnet.data.crops import Crops
from cbsnet.data.sample import Sample
from cbsnet.distributed import share_batch_norms
from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_file import save_model
from cbsnet.training.checkpoints import TrainingState, load_checkpoint, save_checkpoint
from cbsnet.training.monitor import Monitor
from cbsnet.training.processes import Processes
from cbsnet.training.run_folder import RunFolder
from cbsnet.training.scoring import score
from cbsnet.training.settings import TrainerSettings
from cbsnet.training.task import Task

_MOST_VALIDATION_BATCHES = 8  # for the validation loss, which is only drawn as a curve


@dataclass(frozen=True)
class TrainingData:
    train: Crops
    val_crops: Crops
    val: Sequence[Sample]


def rate_factor(step: int, total: int, warmup: float) -> float:
    """The share of the learning rate after `step` steps: a linear rise, under a cosine decay."""
    return min(1, (step + 1) / max(1, warmup * total)) * (1 + math.cos(math.pi * step / total)) / 2


def _batch(task: Task, crops: Crops, numbers: range) -> Any:
    return task.collate([crops[number] for number in numbers])


class Trainer:
    def __init__(
        self,
        processes: Processes,
        task: Task,
        network: nn.Module,
        make_optimiser: Callable[..., Optimizer],
        settings: TrainerSettings,
        run: RunFolder,
    ) -> None:
        self.processes, self.task, self.settings, self.run = processes, task, settings, run
        self.fabric = fabric = processes.fabric
        torch.backends.cudnn.benchmark = True
        if fabric.world_size > 1:
            network = share_batch_norms(network, fabric.device)
        self.network = network.to(fabric.device, memory_format=fastest_memory_format(fabric.device))  # type: ignore[call-overload]
        # Fabric cannot clip the scaled gradients of float16 for a fused optimiser.
        if "fused" in inspect.signature(make_optimiser).parameters and processes.dtype != torch.float16:
            make_optimiser = partial(make_optimiser, fused=True)
        optimiser = make_optimiser(self.network.parameters())
        self._full_rates = [group["lr"] for group in optimiser.param_groups]
        self._wrapped, self._optimiser = fabric.setup(self.network, optimiser)
        self._saved_parts = {"network": network, "optimiser": optimiser, "scaler": fabric.strategy.precision}
        self._val_batches: list[Any] = []
        self.state = TrainingState()

    def fit(self, data: TrainingData, progress: Progress) -> TrainingState:
        """Train to the last step, from the last checkpoint if there is one."""
        settings, is_first = self.settings, self.fabric.is_global_zero
        total = settings.total_steps(data.train.epoch_length)
        validate_every = settings.steps_between_validations(data.train.epoch_length)
        if self.run.last_checkpoint.exists():
            self.state = load_checkpoint(self.run.last_checkpoint, self._saved_parts)
            self.processes.on_first(self._save_if_best)
        state, saved_at = self.state, time.monotonic()

        with Monitor(self.run.logs if is_first else None, state, total, progress) as monitor:
            for losses in self.steps(data.train, total):
                monitor.trained(losses)
                validating = state.step % validate_every == 0 or state.step == total
                if validating:
                    self._validate(data, monitor, progress)
                if is_first and (
                    validating or time.monotonic() - saved_at >= 60 * settings.checkpoint_minutes
                ):
                    monitor.flush()
                    save_checkpoint(self.run.last_checkpoint, state, self._saved_parts)
                    self._save_if_best()
                    saved_at = time.monotonic()
        self.fabric.barrier()
        return state

    def steps(self, crops: Crops, total: int) -> Iterator[dict[str, float]]:
        """Take the remaining steps, and yield the losses of each."""
        shares = map(self._share, range(self.state.step, total))
        for batch in self.processes.made_ahead(partial(_batch, self.task, crops), shares):
            torch.manual_seed(hash((crops.seed, self.state.step, self.fabric.global_rank)))
            yield self._step(self.fabric.to_device(batch), total)

    def _share(self, step: int) -> range:
        """The numbers of the examples that this process takes from a step's batch."""
        size, fabric = self.settings.batch_size, self.fabric
        return range(step * size + fabric.global_rank, (step + 1) * size, fabric.world_size)

    def _step(self, batch: Any, total: int) -> dict[str, float]:
        factor = rate_factor(self.state.step, total, self.settings.warmup)
        for group, rate in zip(self._optimiser.param_groups, self._full_rates, strict=True):
            group["lr"] = rate * factor
        self._wrapped.train()
        losses = self.task.losses(self._wrapped, batch)
        self.fabric.backward(torch.stack(list(losses.values())).sum())
        if self.settings.clip_norm:
            self.fabric.clip_gradients(
                self._wrapped, self._optimiser, max_norm=self.settings.clip_norm, error_if_nonfinite=False
            )
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.state.step += 1
        return self._finite_values(losses)

    def _finite_values(self, losses: dict[str, Tensor]) -> dict[str, float]:
        means: Any = self.fabric.all_reduce(torch.stack(list(losses.values())).detach())
        values = dict(zip(losses, means.tolist(), strict=True))
        for name, value in values.items():
            if not math.isfinite(value):
                raise UserError(
                    f"The {name} loss became {value} at step {self.state.step}. "
                    "Try a lower optimiser.lr, trainer.clip_norm=1 or trainer.precision=fp32."
                )
        return values

    def _validation_loss(self, data: TrainingData) -> float:
        count = min(math.ceil(len(data.val) / self.settings.batch_size), _MOST_VALIDATION_BATCHES)
        if not self._val_batches:
            self._val_batches = [_batch(self.task, data.val_crops, self._share(n)) for n in range(count)]
        self._wrapped.eval()
        with torch.no_grad():
            losses = [
                self.task.losses(self._wrapped, self.fabric.to_device(each)) for each in self._val_batches
            ]
        return sum(sum(self._finite_values(each).values()) for each in losses) / count

    def _validate(self, data: TrainingData, monitor: Monitor, progress: Progress) -> None:
        loss = self._validation_loss(data)
        evaluator = score(
            self.processes, self.task, self.network, data.val, progress, read=data.val_crops.whole
        )
        state, merit, scores = self.state, evaluator.merit(), evaluator.scores()
        if merit >= state.best_merit:
            state.best_step, state.best_merit, state.best_scores = state.step, merit, scores
        monitor.validated(loss, merit, scores)

    def _save_if_best(self) -> None:
        """Follows the checkpoint that names this step the best, and is redone if a kill came between."""
        if self.state.best_step == self.state.step:
            save_model(self.run.best_model, self.network, self.task.info)
