"""A whole run: from a claimed folder to the test scores of its best checkpoint."""

import math
import statistics
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from rich.progress import Progress
from safetensors.torch import load_file
from torch import nn
from torch.optim import Optimizer

from cbsnet.data.augment import recipe
from cbsnet.data.crops import Crops
from cbsnet.data.examples import Example
from cbsnet.data.overview import Overviews, crack_number
from cbsnet.data.sample import Sample
from cbsnet.errors import UserError
from cbsnet.training.false_alarms import kept_false_alarms
from cbsnet.training.plots import plot_history
from cbsnet.training.processes import Processes
from cbsnet.training.run_data import RunData, SavedSplit
from cbsnet.training.run_folder import RunFolder, write_json
from cbsnet.training.scoring import score
from cbsnet.training.settings import InputSettings, TrainerSettings
from cbsnet.training.task import Task
from cbsnet.training.trainer import Trainer, TrainingData

_VALIDATION_PIXELS = 64_000_000
_FEWEST_VALIDATION_PHOTOS = 5


@dataclass(frozen=True, kw_only=True)
class Run:
    data: RunData
    task: Task
    network: nn.Module
    make_optimiser: Callable[..., Optimizer]
    inputs: InputSettings
    settings: TrainerSettings
    seed: int
    starting_task: Task | None = None  # scores the network as it is now, if that is already trained

    def training_data(self, split: SavedSplit, folder: RunFolder) -> TrainingData:
        side, resize, overview = self.inputs.size, self.inputs.mode == "resize", self.inputs.overview
        if not resize:
            shortest_sides = [min(sample.size) for sample in self.data.part(split, "train")]
            side = min(side, max(32, statistics.median_low(shortest_sides)))
        train = Crops(
            pools=self.data.pools(split, "train"),
            side=side,
            resize=resize,
            defect_share=self.inputs.defect_share,
            recipe=recipe(self.inputs.augment),
            instances=self.task.needs_instances,
            seed=self.seed,
            cache=folder.cache,
            overviews=Overviews(overview, crack_number(self.data.classes)) if overview else None,
        )
        val_crops = replace(train, pools=self.data.pools(split, "val"), recipe=recipe("none"))
        return TrainingData(train, val_crops, self._affordable(self.data.part(split, "val"), train))

    def _affordable(self, val: list[Sample], train: Crops) -> list[Sample]:
        """An even selection, where validating on every photo would take longer than the training between."""
        steps = self.settings.steps_between_validations(train.epoch_length)
        allowed = max(_VALIDATION_PIXELS, steps * self.settings.batch_size * train.side**2)
        pixels = sum(train.side**2 if train.resize else math.prod(sample.size) for sample in val)
        count = min(len(val), max(_FEWEST_VALIDATION_PHOTOS, len(val) * allowed // pixels))
        return [val[n * len(val) // count] for n in range(count)]

    def try_one_batch(self) -> None:
        """Raises whatever a network, a task and a loss that do not fit together raise."""
        labels = np.zeros((64, 64), np.int32)
        labels[30:34] = 1 << 8 | 1
        batch = self.task.collate([Example("trial", np.zeros((64, 64, 3), np.uint8), labels)])
        with torch.no_grad():
            self.task.losses(self.network.eval(), batch)
        self.network.train()

    def train_and_test(
        self, processes: Processes, folder: RunFolder, split: SavedSplit, progress: Progress
    ) -> dict[str, Any]:
        """Returns what it writes to metrics.json, whose presence marks a finished run."""
        test_samples = self.data.part(split, "test")
        starting = deepcopy(self.network.state_dict()) if self.starting_task else {}
        trainer = Trainer(processes, self.task, self.network, self.make_optimiser, self.settings, folder)
        data = self.training_data(split, folder)
        try:
            if self.inputs.false_alarms:
                real = [sample for pool in data.train.pools if not pool.drawn for sample in pool.samples]
                predict = partial(self.task.predict, trainer.network.eval(), dtype=processes.dtype)
                data.train.false_alarms = kept_false_alarms(folder.cache, real, predict, processes, progress)
            state = trainer.fit(data, progress)
        except torch.OutOfMemoryError:
            raise UserError("The GPU ran out of memory. Lower trainer.batch_size or input.size.") from None
        trainer.network.load_state_dict(load_file(folder.best_model))
        tested = score(processes, self.task, trainer.network, test_samples, progress, folder.plots)
        metrics = {
            "data": self.data.name,
            "synthetic": self.data.synthetic,
            "photos": len(test_samples),
            "step": state.best_step,
            "test": tested.scores(),
            "val": state.best_scores,
        }
        if task := self.starting_task:
            trainer.network.load_state_dict(starting)
            before = score(processes, task, trainer.network, test_samples, progress, thorough=True)
            metrics["test_before"] = before.scores()

        def finish() -> None:
            title = self.data.name + (" (synthetic data)" if self.data.synthetic else "")
            plot_history(folder.plots / "losses.png", state.history, title)
            write_json(folder.history, state.history)
            folder.drop_cache()
            write_json(folder.metrics, metrics)

        processes.on_first(finish)
        return metrics
