"""Matrix NMS: the scores of duplicate masks decay, all at once."""

import torch
from torch import Tensor


def matrix_nms(masks: Tensor, categories: Tensor, scores: Tensor, sigma: float = 2) -> Tensor:
    """The decayed scores. `masks` is instances × pixels, and the instances are sorted from the best down."""
    if not len(scores):
        return scores
    marked = masks[:, masks.any(dim=0)].float()  # cracks cover little of a photo
    with torch.autocast(masks.device.type, enabled=False):  # 16 bits cannot count pixels
        overlap = marked @ marked.T
    areas = overlap.diagonal()
    iou = overlap / (areas + areas[:, None] - overlap).clamp(min=1)
    iou = iou.triu(diagonal=1) * (categories == categories[:, None])
    # A mask that is itself a duplicate has that much less right to suppress others.
    suppressed = iou.amax(dim=0)[:, None]
    return scores * torch.exp(-sigma * (iou.square() - suppressed.square())).amin(dim=0)
