"""Instance segmentation: a mask and a category for every defect."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.ndimage import value_indices
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from cbsnet.data.examples import Example
from cbsnet.data.sample import IGNORE
from cbsnet.distributed import batch_total
from cbsnet.inference.graphs import network_input
from cbsnet.inference.instances import InstancePredictor, Pixels, categories_of, type_of
from cbsnet.inference.model_info import ModelInfo
from cbsnet.training.instance_evaluator import InstanceEvaluator, Prediction
from cbsnet.training.task import Task
from measure import CRACK_TYPES
from solo.losses import assign, solo_losses
from solo.network import SIDE_MULTIPLE

Batch = tuple[
    Tensor, Tensor, Tensor, Tensor
]  # photos, and then the labels as `solo.losses.assign` takes them


class InstanceTask(Task):
    kind = "instance"
    needs_instances = True

    def __init__(self, info: ModelInfo, centreline_tolerance: float = 6) -> None:
        super().__init__(info)
        self.categories = categories_of(info)
        self.centreline_tolerance = centreline_tolerance

    def collate(self, examples: Sequence[Example]) -> Batch:
        side = max(examples[0].labels.shape)
        examples = [example.padded(side + -side % SIDE_MULTIPLE) for example in examples]
        numbers, categories = zip(*map(self._numbered, examples), strict=True)
        labelled = [[class_id not in each.unlabelled for class_id, _ in self.categories] for each in examples]
        photos = torch.from_numpy(np.stack([example.photo for example in examples]))
        return (
            photos,
            torch.stack(numbers),
            pad_sequence(list(categories), batch_first=True),
            torch.tensor(labelled),
        )

    def _numbered(self, example: Example) -> tuple[Tensor, Tensor]:
        """Instances are counted from the largest down, so that the smallest wins a cell that several want."""
        mask = example.mask
        numbers = -(mask == IGNORE).astype(np.int32)
        instances = sorted(
            value_indices(example.instance_ids, ignore_value=0).values(), key=lambda at: -len(at[0])
        )
        for number, pixels in enumerate(instances, start=1):
            numbers[pixels] = number
        return torch.from_numpy(numbers), torch.tensor(
            [0, *(self._category(mask[at][0], at) for at in instances)]
        )

    def _category(self, class_id: int, pixels: Pixels) -> int:
        """A crack's type is read here, after augmentation, because turning a crack changes it."""
        kind = -1 if (class_id, -1) in self.categories else CRACK_TYPES.index(type_of(pixels))
        return self.categories.index((class_id, kind))

    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        photos, *labels = batch
        targets = assign(network.grids, *labels)
        outputs = network(network_input(photos), targets.owners > 0)
        return solo_losses(outputs, targets, network.most_masks, batch_total)

    def predict(self, network: nn.Module, example: Example, dtype: torch.dtype) -> Prediction:
        predictor = InstancePredictor(network, self.info, dtype)
        return Prediction(predictor.instances(example.photo, threshold=0), predictor.network.threshold)

    def evaluator(self, *, thorough: bool) -> InstanceEvaluator:
        return InstanceEvaluator(self.info.classes, self.centreline_tolerance if thorough else None)
