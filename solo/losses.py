"""Focal loss on the cells' categories and Dice loss on their masks, with no loop over cells or instances."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from solo.grids import Grids
from solo.network import Outputs

_MASK_WEIGHT = 3
_DICE_EPSILON = 0.002


class Targets(NamedTuple):
    numbers: Tensor  # batch × height × width: the instance of each pixel; 0 is none, negative is unlabelled
    owners: Tensor  # batch × cells: the instance that each cell answers for, or 0
    categories: Tensor  # batch × cells × categories: true at the owner's category
    taught: Tensor  # like `categories`: false where the truth is not known


def assign(grids: Grids, numbers: Tensor, categories: Tensor, labelled: Tensor) -> Targets:
    """`categories[photo, number]` is a category; `labelled[photo]` says which categories were marked."""
    owners = grids.owners(numbers)
    positive = (owners > 0)[..., None]
    is_owners = functional.one_hot(categories.gather(1, owners), labelled.shape[1]).bool() & positive
    known = positive | grids.labelled(numbers)[..., None]
    return Targets(numbers, owners, is_owners, known & labelled[:, None])


def solo_losses(
    outputs: Outputs, targets: Targets, most_masks: int, total: Callable[[Tensor], Tensor] = lambda sums: sums
) -> dict[str, Tensor]:
    """At most `most_masks` masks are drawn for a photo. `total` adds up sums over processes."""
    focal = sigmoid_focal_loss(outputs.logits.float(), targets.categories.float(), alpha=0.25, gamma=2)
    cells, weights = _spread_over(targets.owners > 0, most_masks)
    dice = _dice_losses(outputs, targets, cells)
    sums = torch.stack([(focal * targets.taught).sum(), (dice * weights).sum(), weights.sum()])
    category, mask, positives = total(sums)
    return {"focal": category / (positives + 1), "dice": _MASK_WEIGHT * mask / positives.clamp(min=1)}


def _spread_over(positive: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """All positive cells, or `most` evenly spaced ones, and how many each stands for (0 for padding)."""
    running = positive.cumsum(dim=1)
    count = running[:, -1:]
    taken = count.clamp(1, most)
    slots = torch.arange(int(taken.max()), device=positive.device)
    cells = torch.searchsorted(running, (2 * slots + 1) * count // (2 * taken), right=True)
    return cells.clamp(max=positive.shape[1] - 1), (slots < taken) * count / taken


def _dice_losses(outputs: Outputs, targets: Targets, cells: Tensor) -> Tensor:
    kernels = outputs.kernels.take_along_dim(cells[..., None], dim=1)
    stride = targets.numbers.shape[2] // outputs.features.shape[3]
    truth = _shrunk_masks(targets.numbers, targets.owners.gather(1, cells), stride).flatten(2).float()
    drawn = (kernels @ outputs.features.flatten(2)).float().sigmoid()
    known = targets.numbers[:, None, stride // 2 :: stride, stride // 2 :: stride].flatten(2) >= 0
    if not known.all():
        drawn = drawn * known
    overlap = torch.linalg.vecdot(drawn, truth)
    return 1 - 2 * overlap / (torch.linalg.vecdot(drawn, drawn) + truth.sum(dim=2) + _DICE_EPSILON)


def _shrunk_masks(numbers: Tensor, owners: Tensor, stride: int) -> Tensor:
    """Each owner's mask, resized bilinearly and rounded. That reads only the middle pixels of each block."""
    middle = {(stride - 1) // 2, stride // 2}
    owners = owners.to(numbers.dtype)[..., None, None]
    votes = [numbers[:, None, y::stride, x::stride] == owners for y, x in itertools.product(middle, middle)]
    return votes[0] if len(votes) == 1 else torch.stack(votes).sum(dim=0, dtype=torch.uint8) >= 2
