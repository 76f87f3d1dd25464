"""Semantic segmentation: a class for every pixel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from cbsnet.data.examples import Example
from cbsnet.data.overview import crack_number
from cbsnet.data.sample import IGNORE, Mask, Sample
from cbsnet.errors import UserError
from cbsnet.inference.graphs import SemanticGraph, network_input
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.predictor import SemanticPredictor
from cbsnet.inference.torch_runtime import TorchRuntime
from cbsnet.losses import WeightedLosses, fold_into_background, fold_into_host
from cbsnet.metrics.centreline import centreline_counts, centreline_scores
from cbsnet.metrics.pixels import Scores, confusion_matrix, pixel_scores
from cbsnet.training.plots import plot_confusion
from cbsnet.training.task import Evaluator, Task

Batch = tuple[
    Tensor, Tensor, Tensor | None
]  # photos, masks, and each photo's unlabelled classes if any has some


def _rebar_and_spalling(classes: Sequence[str]) -> tuple[int, int] | None:
    """Sets that do not label rebar leave it in the spall that bares it."""
    return (
        (classes.index("rebar"), classes.index("spalling")) if {"rebar", "spalling"} <= {*classes} else None
    )


class SemanticEvaluator(Evaluator):
    def __init__(self, classes: Sequence[str], centreline_tolerance: float | None) -> None:
        self.classes = classes
        self.crack = crack_number(classes)
        self.tolerance = centreline_tolerance if self.crack else None
        self.confusion = np.zeros((len(classes), len(classes)), np.int64)
        self.centrelines = np.zeros((2, 2), np.int64)

    def process(self, sample: Sample, example: Example, prediction: Mask) -> Mask:
        truth = example.mask
        if (nested := _rebar_and_spalling(self.classes)) and nested[0] in example.unlabelled:
            rebar, spalling = nested
            prediction = np.where((prediction == rebar) & (truth == spalling), truth, prediction)
        for class_id in example.unlabelled:  # nobody can say whether these are right
            prediction = prediction * (prediction != class_id)
        self.confusion += confusion_matrix(truth, prediction, len(self.classes))
        if self.tolerance is not None:
            found = (prediction == self.crack) & (truth != IGNORE)
            self.centrelines += centreline_counts(truth == self.crack, found, self.tolerance)
        return prediction

    def merge(self, other: Self) -> None:
        self.confusion += other.confusion
        self.centrelines += other.centrelines

    def scores(self) -> Scores:
        centrelines = {} if self.tolerance is None else centreline_scores(self.centrelines)
        return pixel_scores(self.confusion, self.classes) | centrelines

    def merit(self) -> float:
        scores = self.scores()
        return scores["pixel_accuracy"] if scores["miou"] is None else scores["miou"]

    def save_plots(self, folder: Path) -> None:
        plot_confusion(folder / "confusion.png", self.confusion, self.classes)


class SemanticTask(Task):
    kind = "semantic"

    def __init__(
        self, info: ModelInfo, loss: WeightedLosses | None = None, centreline_tolerance: float = 6
    ) -> None:
        super().__init__(info)
        if centreline_tolerance < 0:
            raise UserError(f"task.centreline_tolerance must be at least 0, not {centreline_tolerance}.")
        self.loss = loss and loss.with_crack_number(crack_number(info.classes))
        self.centreline_tolerance = centreline_tolerance

    def collate(self, examples: Sequence[Example]) -> Batch:
        photos = torch.from_numpy(np.stack([example.photo for example in examples]))
        masks = torch.from_numpy(np.stack([example.mask for example in examples]))
        class_ids = range(len(self.info.classes))
        unlabelled = torch.tensor([[n in example.unlabelled for n in class_ids] for example in examples])
        return photos, masks, unlabelled if unlabelled.any() else None

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """A network that `has_side_outputs` is deeply supervised: their mean loss is one more term."""
        photos, masks, unlabelled = batch
        if not getattr(network, "has_side_outputs", False):
            return self._losses_of(network(network_input(photos)), masks, unlabelled)
        outputs = network(network_input(photos), side_outputs=True)
        final, *sides = (self._losses_of(logits, masks, unlabelled) for logits in outputs)
        side_terms = torch.stack([term for side in sides for term in side.values()])
        return final | {"sides": side_terms.sum() / len(sides)}

    def _losses_of(self, logits: Tensor, masks: Tensor, unlabelled: Tensor | None) -> dict[str, Tensor]:
        assert self.loss is not None, "a task without a loss can only evaluate"
        logits = logits.float().contiguous()  # once, or each loss would convert them
        if unlabelled is not None:
            partial = unlabelled.any(dim=1).nonzero()[:, 0]  # folding is slow, so the others are spared it
            folded = self._folded(logits[partial], masks[partial], unlabelled[partial])
            logits = logits.index_copy(0, partial, folded)
        return self.loss(logits, masks.long())

    def _folded(self, logits: Tensor, masks: Tensor, unlabelled: Tensor) -> Tensor:
        if nested := _rebar_and_spalling(self.info.classes):
            rebar, spalling = nested
            may_hide_rebar = (masks == spalling) & unlabelled[:, rebar, None, None]
            logits = fold_into_host(logits, rebar, spalling, may_hide_rebar)
        return fold_into_background(logits, unlabelled)

    def predict(self, network: nn.Module, example: Example, dtype: torch.dtype) -> Mask:
        runtime = TorchRuntime(SemanticGraph(network, self.info), dtype)
        return SemanticPredictor(runtime, self.info).predict(example.photo)

    def evaluator(self, *, thorough: bool) -> SemanticEvaluator:
        return SemanticEvaluator(self.info.classes, self.centreline_tolerance if thorough else None)
