"""From the network's outputs to the instances of one photo."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from solo.layers import resized
from solo.network import SOLOv2
from solo.nms import matrix_nms


class Instances(NamedTuple):
    numbers: Tensor  # height × width: 0, or the instance's number, counted from 1
    categories: Tensor
    scores: Tensor


@dataclass(frozen=True)
class Decoder:
    """The defaults are the published ones."""

    least_cell_score: float = 0.1
    most_candidates: int = 500
    least_score: float = 0.05
    most_instances: int = 100

    def __call__(self, network: SOLOv2, photo: Tensor) -> Instances:
        """`photo` is 1 × 3 × height × width."""
        size = (photo.shape[2], photo.shape[3])
        logits, grids, features = network.describe(photo)
        scores, cells, categories = self.candidates(logits[0], network.grids.sizes(size))
        if not len(cells):
            return Instances(cells.new_zeros(size), categories, scores)
        wanted = torch.zeros(logits.shape[:2], dtype=torch.bool, device=cells.device).index_fill(
            1, cells, True
        )
        drawn = (network.kernels(grids, wanted)[0, cells] @ features[0].flatten(1)).float().sigmoid()
        least_areas = network.grids.least_areas(size).to(cells.device)[cells]
        kept, scores = self._suppress(drawn, categories, scores, least_areas)
        masks = (
            resized(drawn[kept].unflatten(1, features.shape[2:])[None], size)[0] > 0.5
            if len(kept)
            else drawn[:0].view(0, *size) > 0
        )
        return Instances(first_marked(masks), categories[kept], scores)

    def candidates(self, logits: Tensor, sizes: list[tuple[int, int]]) -> tuple[Tensor, Tensor, Tensor]:
        """The score, cell and category of each peak in the grids' scores."""
        peaks = []
        for grid, size in zip(logits.float().sigmoid().split([r * c for r, c in sizes]), sizes, strict=True):
            heat = grid.T.reshape(-1, *size)
            around = functional.max_pool2d(heat, 2, stride=1, padding=1)[:, :-1, :-1]
            peaks.append((heat * (heat == around)).flatten(1).T)
        ranked = torch.cat(peaks).ravel()
        scores, places = ranked.topk(min(self.most_candidates, int((ranked > self.least_cell_score).sum())))
        return scores, places // logits.shape[1], places % logits.shape[1]

    def _suppress(
        self, drawn: Tensor, categories: Tensor, scores: Tensor, least_areas: Tensor
    ) -> tuple[Tensor, Tensor]:
        masks = drawn > 0.5
        areas = masks.sum(dim=1)
        scores = scores * (drawn * masks).sum(dim=1) / areas.clamp(min=1) * (areas > least_areas)
        scores, order = scores.sort(descending=True, stable=True)
        scores, again = matrix_nms(masks[order], categories[order], scores).sort(descending=True, stable=True)
        count = min(self.most_instances, int((scores >= self.least_score).sum()))
        kept, scores = order[again[:count]], scores[:count]
        own = torch.bincount(first_marked(masks[kept]), minlength=count + 1)[1:]
        distinct = 2 * own > areas[kept]
        return kept[distinct], scores[distinct]


def first_marked(masks: Tensor) -> Tensor:
    """For each pixel, the number of the first mask that marks it, or 0."""
    return (
        functional.pad(masks.flatten(1).view(torch.uint8), (0, 0, 1, 0)).argmax(dim=0).view(masks.shape[1:])
    )
