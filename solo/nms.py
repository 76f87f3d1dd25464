"""Dealing with duplicate masks, all at once. Masks are instances × pixels, sorted from the best down."""

import torch
from torch import Tensor

_SIGMA = 2


def matrix_nms(masks: Tensor, categories: Tensor, scores: Tensor) -> Tensor:
    """The scores, decayed by a Gaussian of each mask's overlap with better ones of its category."""
    if not len(scores):
        return scores
    iou = mask_iou(masks, masks).triu(diagonal=1) * (categories == categories[:, None])
    # A mask that is itself a duplicate has that much less right to suppress others.
    suppressed = iou.amax(dim=0)[:, None]
    return scores * torch.exp(-_SIGMA * (iou.square() - suppressed.square())).amin(dim=0)


def distinct(masks: Tensor, categories: Tensor) -> Tensor:
    """False for a mask that repeats a better one, as its defect would be measured twice.

    Two of one category repeat each other if they share most of the smaller. Others must share most of the
    larger, since rebar lies within spalling.
    """
    shared = _shared_pixels(masks, masks)
    areas = shared.diagonal()
    smaller, larger = torch.minimum(areas, areas[:, None]), torch.maximum(areas, areas[:, None])
    repeats = 2 * shared > torch.where(categories == categories[:, None], smaller, larger)
    return ~repeats.triu(diagonal=1).any(dim=0)


def mask_iou(masks: Tensor, others: Tensor) -> Tensor:
    shared = _shared_pixels(masks, others)
    return shared / (masks.sum(dim=1)[:, None] + others.sum(dim=1) - shared).clamp(min=1)


def _shared_pixels(masks: Tensor, others: Tensor) -> Tensor:
    marked = masks.any(dim=0).nonzero()[:, 0]  # cracks cover little of a photo
    with torch.autocast(masks.device.type, enabled=False):  # 16 bits cannot count pixels
        return masks.index_select(1, marked).float() @ others.index_select(1, marked).float().T
