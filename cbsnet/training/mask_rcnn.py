"""The instance task with Mask R-CNN's losses. Batches, predictions and scores are those of SOLOv2."""

from typing import Any

from torch import Tensor
from torchvision.ops import masks_to_boxes

from cbsnet.errors import UserError
from cbsnet.inference.graphs import network_input
from cbsnet.models.baselines.mask_rcnn import Target
from cbsnet.training.instance import Batch, InstanceTask


def target_of(numbers: Tensor, categories: Tensor) -> Target:
    """`numbers` gives the instance of each pixel, and `categories[number]` that instance's category."""
    present = numbers[numbers > 0].unique()
    masks = numbers == present[:, None, None]
    boxes = masks_to_boxes(masks).long()
    boxes[:, 2:] += 1  # to the far side of the last pixel, or a straight hairline's box would be empty
    return {"boxes": boxes, "labels": categories[present] + 1, "masks": masks}


class MaskRCNNTask(InstanceTask):
    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        photos, numbers, categories, labelled = batch
        taught = [self.info.classes[class_id] not in self.info.untaught for class_id, _ in self.categories]
        if not labelled[:, taught].all():
            raise UserError(
                "Mask R-CNN would learn unlabelled defects as background. "
                "Mix only sets that label the same classes."
            )
        return network(network_input(photos), list(map(target_of, numbers, categories)))
