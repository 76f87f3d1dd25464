"""From the network's outputs to the instances of one photo."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from solo.grids import Size
from solo.layers import resized
from solo.network import SOLOv2
from solo.nms import distinct, matrix_nms


class Instances(NamedTuple):
    numbers: Tensor  # height × width: 0, or the instance's number, counted from 1
    categories: Tensor
    scores: Tensor


class Candidates(NamedTuple):
    scores: Tensor
    categories: Tensor
    kernels: Tensor
    sketches: Tensor  # count × height × width: the masks' probabilities at stride 4

    @property
    def masks(self) -> Tensor:
        return self.sketches.flatten(1) > 0.5

    def chosen(self, which: Tensor) -> "Candidates":
        return Candidates(*(field[which] for field in self))

    def ranked_by(self, scores: Tensor) -> "Candidates":
        return self._replace(scores=scores).chosen(scores.argsort(descending=True, stable=True))


@dataclass(frozen=True)
class Decoder:
    """As published: candidates are compared at stride 4, and the masks of those that remain are enlarged."""

    least_cell_score: float = 0.1
    most_candidates: int = 500
    least_score: float = 0.05
    most_instances: int = 100

    def __call__(self, network: SOLOv2, photo: Tensor) -> Instances:
        """`photo` is 1 × 3 × height × width. Within a category, a pixel goes to its best instance."""
        size = (photo.shape[2], photo.shape[3])
        logits, grids, features = network.describe(photo)
        scores, cells, categories = self._peaks(logits[0], network.grids.sizes(size))
        if not len(cells):
            return Instances(cells.new_zeros(size), categories, scores)
        wanted = cells.new_zeros(logits.shape[:2], dtype=torch.bool).index_fill(1, cells, True)
        kernels = network.kernels(grids, wanted)[0, cells]
        candidates = Candidates(scores, categories, kernels, self._sketch(features[0], kernels, cells))
        kept = self._suppress(candidates, network.grids.least_areas(size).to(cells.device)[cells])
        return self._finish(features[0], _inner_first(kept), candidates, size)

    def _peaks(self, logits: Tensor, sizes: list[Size]) -> tuple[Tensor, Tensor, Tensor]:
        """Point NMS: the score, cell and category of each peak in the grids' scores."""
        peaks, precedences = [], []
        for grid, size in zip(logits.float().sigmoid().split([r * c for r, c in sizes]), sizes, strict=True):
            heat = grid.T.reshape(-1, *size)
            around = functional.max_pool2d(heat, 2, stride=1, padding=1)[:, :-1, :-1]
            heat = heat * ((heat == around) & (heat > self.least_cell_score))
            peaks.append(heat.flatten(1).T)
            precedences.append(self._precedence(heat).flatten(1).T)
        scores = torch.cat(peaks).ravel()
        _, places = (
            torch.cat(precedences).ravel().topk(min(self.most_candidates, int(scores.count_nonzero())))
        )
        return scores[places], places // logits.shape[1], places % logits.shape[1]

    def _precedence(self, peaks: Tensor) -> Tensor:
        """Which peaks (category × rows × columns) become candidates first, if there are too many."""
        return peaks

    def _sketch(self, features: Tensor, kernels: Tensor, cells: Tensor) -> Tensor:
        return (kernels @ features.flatten(1)).float().sigmoid().unflatten(1, features.shape[1:])

    def _suppress(self, found: Candidates, least_areas: Tensor) -> Candidates:
        masks = found.masks
        areas = masks.sum(dim=1)
        sureness = (found.sketches.flatten(1) * masks).sum(dim=1) / areas.clamp(min=1)
        found = found.ranked_by(found.scores * sureness * (areas > least_areas))
        found = found.ranked_by(matrix_nms(found.masks, found.categories, found.scores))
        found = found.chosen((found.scores > self.least_score).nonzero()[: self.most_instances, 0])
        return found.chosen(distinct(found.masks, found.categories))

    def _finish(self, features: Tensor, kept: Candidates, candidates: Candidates, size: Size) -> Instances:
        masks = resized(kept.sketches[:, None], size)[:, 0] > 0.5
        return Instances(first_marked(masks), kept.categories, kept.scores)


def _inner_first(found: Candidates) -> Candidates:
    """The category that covers the least goes first, or a spall's mask would hide the rebar in it."""
    covered = ((found.categories[:, None] == found.categories) * found.masks.sum(dim=1)).sum(dim=1)
    return found.chosen(covered.argsort(stable=True))


def first_marked(masks: Tensor) -> Tensor:
    """For each pixel, the number of the first mask that marks it, counted from 1, or 0."""
    numbers = masks.new_zeros(masks.shape[1:], dtype=torch.int32)
    for number in range(len(masks), 0, -1):
        numbers.masked_fill_(masks[number - 1], number)
    return numbers
