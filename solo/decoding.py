"""From the network's outputs to the instances of one photo."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from solo.grids import CrackGrid, Size
from solo.layers import resized
from solo.network import SOLOv2
from solo.nms import distinct, matrix_nms

_SKETCH_STRIDE = 4
_MASKS_AT_ONCE = 16  # at full resolution


class Instances(NamedTuple):
    numbers: Tensor  # height × width: 0, or the instance's number, counted from 1
    categories: Tensor
    scores: Tensor


@dataclass(frozen=True)
class Decoder:
    """As published: candidates are compared at stride 4, and the masks of those that remain are enlarged."""

    least_cell_score: float = 0.1
    most_candidates: int = 500
    least_score: float = 0.05
    most_instances: int = 100

    def __call__(self, network: SOLOv2, photo: Tensor) -> Instances:
        """`photo` is 1 × 3 × height × width. A pixel goes to the best instance that marks it."""
        size = (photo.shape[2], photo.shape[3])
        logits, grids, features = network.describe(photo)
        scores, cells, categories = self._peaks(logits[0], network.grids.sizes(size))
        if not len(cells):
            return Instances(cells.new_zeros(size), categories, scores)
        wanted = cells.new_zeros(logits.shape[:2], dtype=torch.bool).index_fill(1, cells, True)
        kernels = network.kernels(grids, wanted)[0, cells]
        sketches = self._sketch(features, kernels, cells)
        least_areas = network.grids.least_areas(size).to(cells.device)[cells]
        kept, scores = self._suppress(sketches.flatten(1), categories, scores, least_areas)
        masks = self._masks(features, kernels[kept], sketches[kept], size)
        return Instances(first_marked(masks), categories[kept], scores)

    def _peaks(self, logits: Tensor, sizes: list[Size]) -> tuple[Tensor, Tensor, Tensor]:
        """Point NMS: the score, cell and category of each peak in the grids' scores."""
        peaks = []
        for grid, size in zip(logits.float().sigmoid().split([r * c for r, c in sizes]), sizes, strict=True):
            heat = grid.T.reshape(-1, *size)
            around = functional.max_pool2d(heat, 2, stride=1, padding=1)[:, :-1, :-1]
            peaks.append((heat * (heat == around)).flatten(1).T)
        ranked = torch.cat(peaks).ravel()
        scores, places = ranked.topk(min(self.most_candidates, int((ranked > self.least_cell_score).sum())))
        return scores, places // logits.shape[1], places % logits.shape[1]

    def _sketch(self, features: Tensor, kernels: Tensor, cells: Tensor) -> Tensor:
        """Each candidate's probabilities at stride 4."""
        return _draw(features, kernels).float().sigmoid()

    def _masks(self, features: Tensor, kernels: Tensor, sketches: Tensor, size: Size) -> Tensor:
        return resized(sketches[:, None], size)[:, 0] > 0.5

    def _suppress(
        self, sketches: Tensor, categories: Tensor, scores: Tensor, least_areas: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The candidates that remain and their scores, best first."""
        masks = sketches > 0.5
        areas = masks.sum(dim=1)
        scores = scores * (sketches * masks).sum(dim=1) / areas.clamp(min=1) * (areas > least_areas)
        scores, order = scores.sort(descending=True, stable=True)
        scores, again = matrix_nms(masks[order], categories[order], scores).sort(descending=True, stable=True)
        count = min(self.most_instances, int((scores > self.least_score).sum()))
        kept, scores = order[again[:count]], scores[:count]
        apart = distinct(masks[kept], categories[kept])
        return kept[apart], scores[apart]


@dataclass(frozen=True)
class CrackDecoder(Decoder):
    """Masks are drawn at full resolution, and each keeps only the connected crack that crosses its cell.

    Cracks look alike, so it takes long training before a kernel leaves the others out by itself.
    """

    most_candidates: int = 200

    def _sketch(self, features: Tensor, kernels: Tensor, cells: Tensor) -> Tensor:
        # The maximum of each block keeps a hairline whole, and closes gaps of a few pixels.
        blocks = functional.pixel_unshuffle(features[0], _SKETCH_STRIDE).contiguous()
        pixels, shape = blocks.view(kernels.shape[1], -1), (-1, *blocks.shape[1:])
        maxima = [(some @ pixels).unflatten(1, shape).amax(dim=1) for some in kernels.split(_MASKS_AT_ONCE)]
        sketches = torch.cat(maxima).float().sigmoid()
        masks = sketches > 0.5
        cracks, count = ndimage.label(masks.any(dim=0).cpu().numpy(), ndimage.generate_binary_structure(2, 2))
        cracks = torch.from_numpy(cracks).to(cells)
        in_cell = _by_cell(masks)[torch.arange(len(cells)), cells].flatten(1)
        crossing = _by_cell(cracks[None])[0, cells].flatten(1)
        own = cells.new_zeros(len(cells), count + 1).scatter_add(1, crossing, in_cell.long()).argmax(dim=1)
        return sketches * (cracks == own[:, None, None])

    def _masks(self, features: Tensor, kernels: Tensor, sketches: Tensor, size: Size) -> Tensor:
        allowed = (sketches > 0.5).repeat_interleave(_SKETCH_STRIDE, 2).repeat_interleave(_SKETCH_STRIDE, 1)
        return allowed & (_draw(features, kernels) > 0)


def first_marked(masks: Tensor) -> Tensor:
    """For each pixel, the number of the first mask that marks it, counted from 1, or 0."""
    numbers = masks.new_zeros(masks.shape[1:], dtype=torch.int32)
    for number in range(len(masks), 0, -1):
        numbers.masked_fill_(masks[number - 1], number)
    return numbers


def _draw(features: Tensor, kernels: Tensor) -> Tensor:
    """The dynamic 1×1 convolution."""
    return (kernels @ features[0].flatten(1)).unflatten(1, features.shape[2:])


def _by_cell(sketches: Tensor) -> Tensor:
    """Count × height × width, to count × cells × the height and width of a cell."""
    side = CrackGrid.cell // _SKETCH_STRIDE
    return sketches.unfold(1, side, side).unfold(2, side, side).flatten(1, 2)
