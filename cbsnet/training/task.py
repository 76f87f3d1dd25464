"""All that the trainer knows about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from cbsnet.data.examples import Example
from cbsnet.data.sample import Mask, Sample
from cbsnet.inference.model_info import ModelInfo
from cbsnet.metrics.pixels import Scores


class Evaluator(ABC):
    """Pools the results of photos. Each process fills its own, and they are pickled and merged."""

    @abstractmethod
    def process(self, sample: Sample, example: Example, prediction: Any) -> Mask:
        """Count one prediction on `example`, which is `sample` as read. Returns the class mask to show."""

    @abstractmethod
    def merge(self, other: Self) -> None: ...

    @abstractmethod
    def scores(self) -> Scores: ...

    @abstractmethod
    def merit(self) -> float:
        """The number by which the best checkpoint is chosen. Higher is better."""

    @abstractmethod
    def save_plots(self, folder: Path) -> None: ...


class Task(ABC):
    """Holds settings only, never the network: data workers get a copy of it."""

    kind: ClassVar[str]
    needs_instances: ClassVar[bool] = False

    def __init__(self, info: ModelInfo) -> None:
        self.info = info

    @abstractmethod
    def collate(self, examples: Sequence[Example]) -> Any:
        """A batch of tensors, in any nesting. Runs in the data workers."""

    @abstractmethod
    def losses(self, network: nn.Module, batch: Any) -> dict[str, Tensor]:
        """Named losses, whose sum is minimised. Sum over the batch with `distributed.batch_total`."""

    @abstractmethod
    def predict(self, network: nn.Module, example: Example, dtype: torch.dtype) -> Any:
        """The prediction for one whole photo, as this task's evaluator takes it."""

    @abstractmethod
    def evaluator(self, *, thorough: bool) -> Evaluator:
        """Slow scores that do not choose the checkpoint are left out unless `thorough`."""
