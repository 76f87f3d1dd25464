"""Losses of semantic segmentation. Each takes logits and class masks, and computes in float32."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from cbsnet.data.sample import IGNORE
from cbsnet.distributed import batch_total
from cbsnet.errors import UserError

Loss = Callable[[Tensor, Tensor], Tensor]

_IMPOSSIBLE = -1e4  # a logit with no probability left that, unlike -inf, keeps gradients finite


def _pixel_cross_entropy(logits: Tensor, masks: Tensor) -> Tensor:
    return functional.cross_entropy(logits.float(), masks, ignore_index=IGNORE, reduction="none")


def _mean_over_labelled(per_pixel: Tensor, masks: Tensor) -> Tensor:
    return batch_total(per_pixel.sum()) / batch_total((masks != IGNORE).sum()).clamp(min=1)


@dataclass(frozen=True)
class CrossEntropy:
    def __call__(self, logits: Tensor, masks: Tensor) -> Tensor:
        return _mean_over_labelled(_pixel_cross_entropy(logits, masks), masks)


@dataclass(frozen=True)
class Focal:
    """Eq. 13. `alpha` is one number, or one for each class, background first."""

    alpha: float | Sequence[float] = 0.25
    gamma: float = 2.0

    def __call__(self, logits: Tensor, masks: Tensor) -> Tensor:
        classes = logits.shape[1]
        alpha = torch.tensor(self.alpha, dtype=torch.float32, device=logits.device).flatten()
        if len(alpha) not in (1, classes):
            raise UserError(f"Focal alpha needs 1 value or {classes}, background first, not {len(alpha)}.")
        entropy = _pixel_cross_entropy(logits, masks)
        # A gamma below 1 has an infinite slope at 0.
        miss = (-torch.expm1(-entropy)).clamp(min=1e-12)
        weights = alpha.expand(classes)[masks.clamp(max=classes - 1)]
        return _mean_over_labelled(weights * miss**self.gamma * entropy, masks)


@dataclass(frozen=True)
class Dice:
    """Eq. 14, summed over the batch for each class, background included, and then averaged."""

    epsilon: float = 0.001

    def __call__(self, logits: Tensor, masks: Tensor) -> Tensor:
        class_ids = torch.arange(logits.shape[1], device=logits.device).view(1, -1, 1, 1)
        truth = masks[:, None] == class_ids
        predicted = logits.float().contiguous().softmax(dim=1) * (masks[:, None] != IGNORE)
        overlap = batch_total((predicted * truth).sum(dim=(0, 2, 3)))
        total = batch_total((predicted + truth).sum(dim=(0, 2, 3)))
        return 1 - ((2 * overlap + self.epsilon) / (total + self.epsilon)).mean()


@dataclass(frozen=True)
class CellDice:
    """Dice of the square cells that cracks pass through.

    It weighs a crack by its length, where Dice weighs it by its area, and it forgives a label's edges.
    """

    cell: int = 8  # px
    crack: int | None = 1  # the class number

    def __call__(self, logits: Tensor, masks: Tensor) -> Tensor:
        if self.crack is None:
            return logits.new_zeros((), dtype=torch.float32)
        predicted = logits.float().contiguous().softmax(dim=1)[:, self.crack] * (masks != IGNORE)
        predicted, truth = (
            functional.max_pool2d(plane, self.cell, ceil_mode=True)
            for plane in (predicted, (masks == self.crack).float())
        )
        overlap, total = batch_total((predicted * truth).sum()), batch_total((predicted + truth).sum())
        return 1 - (2 * overlap + 1) / (total + 1)


@dataclass(frozen=True)
class WeightedLosses:
    """Named losses, each times its weight. The trainer logs them apart and minimises their sum."""

    terms: Mapping[str, Loss]
    weights: Mapping[str, float]

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.weights) - set(self.terms)):
            raise UserError(f"There is no loss '{unknown[0]}'. The losses are {', '.join(self.terms)}.")
        if min(self.weights.values()) < 0 or not any(self.weights.values()):
            raise UserError("loss.weights must be 0 or more, and not all 0.")

    def with_crack_number(self, crack: int | None) -> Self:
        knowing = {
            name: replace(term, crack=crack)
            for name, term in self.terms.items()
            if isinstance(term, CellDice)
        }
        return replace(self, terms={**self.terms, **knowing})

    def __call__(self, logits: Tensor, masks: Tensor) -> dict[str, Tensor]:
        return {
            name: weight * self.terms[name](logits, masks) for name, weight in self.weights.items() if weight
        }


def fold_into_background(logits: Tensor, unlabelled: Tensor) -> Tensor:
    """Give each photo's unlabelled classes (batch × class, boolean) to its background.

    A loss then asks only that a background pixel be one of them, and so teaches nothing against them.
    """
    logits, folded = logits.float(), unlabelled[:, :, None, None]
    alike = folded.clone()
    alike[:, 0] = True
    background = logits.masked_fill(~alike, _IMPOSSIBLE).logsumexp(dim=1, keepdim=True)
    return torch.cat([background, logits.masked_fill(folded, _IMPOSSIBLE)[:, 1:]], dim=1)


def fold_into_host(logits: Tensor, inner: int, host: int, where: Tensor) -> Tensor:
    """Count class `inner` as class `host` at these pixels (batch × height × width, boolean)."""
    planes = list(logits.float().unbind(1))
    planes[host] = torch.where(where, torch.logaddexp(planes[host], planes[inner]), planes[host])
    planes[inner] = planes[inner].masked_fill(where, _IMPOSSIBLE)
    return torch.stack(planes, dim=1)
