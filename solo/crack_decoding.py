"""Decoding for thin cracks, from mask features at full resolution and the cells of a `CrackGrid`."""

from dataclasses import dataclass

import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from solo.decoding import Candidates, Decoder, Instances, first_marked
from solo.grids import CrackGrid, Size
from solo.nms import mask_iou

_SKETCH_STRIDE = 4
_BLOCK_CELLS = 4  # a tile of 640 px has 100 such blocks
_MASKS_AT_ONCE = 16  # at full resolution


@dataclass(frozen=True)
class CrackDecoder(Decoder):
    most_candidates: int = 200

    def _precedence(self, peaks: Tensor) -> Tensor:
        """The best of each block of cells first, or one large, sure defect would take every place."""
        best, places = functional.max_pool2d(peaks, _BLOCK_CELLS, ceil_mode=True, return_indices=True)
        return peaks.flatten(1).scatter_add(1, places.flatten(1), best.flatten(1).sign()).view(peaks.shape)

    def _sketch(self, features: Tensor, kernels: Tensor, cells: Tensor) -> Tensor:
        """The maximum of each block, which keeps a hairline whole and closes gaps of a few pixels."""
        blocks = functional.pixel_unshuffle(features, _SKETCH_STRIDE).contiguous()
        pixels, shape = blocks.view(len(features), -1), (-1, *blocks.shape[1:])
        maxima = [(some @ pixels).unflatten(1, shape).amax(dim=1) for some in kernels.split(_MASKS_AT_ONCE)]
        sketches = torch.cat(maxima).float().sigmoid()
        return sketches * _own_cracks(sketches > 0.5, cells)

    def _finish(self, features: Tensor, kept: Candidates, candidates: Candidates, size: Size) -> Instances:
        """The cells that agree on a crack draw it together, and a blurred mask lowers its score."""
        agree = (mask_iou(kept.masks, candidates.masks) > 0.5) & (
            kept.categories[:, None] == candidates.categories
        )
        votes = functional.normalize(agree * candidates.scores.square(), p=1)
        kernels = (votes @ candidates.kernels.float()).to(features.dtype)

        near = (kept.sketches > 0).repeat_interleave(_SKETCH_STRIDE, 2).repeat_interleave(_SKETCH_STRIDE, 1)
        anywhere = near.any(dim=0)
        drawn = (kernels @ features[:, anywhere]).float().sigmoid() * near[:, anywhere]
        masks = drawn > 0.5
        expected_iou = (drawn * masks).sum(dim=1) / torch.maximum(drawn, masks).sum(dim=1).clamp(min=1)
        numbers = torch.zeros_like(anywhere, dtype=torch.int32).masked_scatter(anywhere, first_marked(masks))
        return Instances(numbers, kept.categories, kept.scores * expected_iou.square())


def _own_cracks(masks: Tensor, cells: Tensor) -> Tensor:
    """For each mask, the connected crack that crosses its cell.

    Cracks look alike, so it takes long training before a kernel leaves the others out by itself.
    """
    regions, count = ndimage.label(masks.any(dim=0).cpu().numpy(), ndimage.generate_binary_structure(2, 2))
    cracks = torch.from_numpy(regions).to(cells)
    marked = _by_cell(masks)[torch.arange(len(cells)), cells].flatten(1)
    crossing = _by_cell(cracks[None])[0, cells].flatten(1)
    own = cells.new_zeros(len(cells), count + 1).scatter_add(1, crossing, marked.long()).argmax(dim=1)
    return cracks == own[:, None, None]


def _by_cell(sketches: Tensor) -> Tensor:
    """Count × height × width, to count × cells × the height and width of a cell."""
    side = CrackGrid.cell // _SKETCH_STRIDE
    return sketches.unfold(1, side, side).unfold(2, side, side).flatten(1, 2)
