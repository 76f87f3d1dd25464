"""SOLOv2: each grid cell scores the categories and predicts a kernel, which draws its instance's mask."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from solo.grids import Grids
from solo.heads import Tower
from solo.layers import with_coordinates
from solo.pyramid import STRIDES, FeaturePyramid

SIDE_MULTIPLE = STRIDES[-1]


class Outputs(NamedTuple):
    logits: Tensor  # batch × cells × categories
    kernels: Tensor  # batch × cells × channels
    features: Tensor  # batch × channels × height × width, which the kernels convolve


class SOLOv2(nn.Module):
    """`backbone` gives features at strides 2, 4, 8, 16 and 32. A photo's sides are multiples of 32."""

    def __init__(
        self,
        backbone: nn.Module,
        pyramid: FeaturePyramid,
        grids: Grids,
        category_tower: Tower,
        kernel_tower: Tower,
        mask_features: nn.Module,
    ) -> None:
        super().__init__()
        self.backbone, self.pyramid, self.grids = backbone, pyramid, grids
        self.category_tower, self.kernel_tower, self.mask_features = (
            category_tower,
            kernel_tower,
            mask_features,
        )

    def forward(self, photos: Tensor, wanted: Tensor | None = None) -> Outputs:
        """Kernels may be left at zero outside the `wanted` cells (batch × cells), which saves work."""
        logits, grids, features = self.describe(photos)
        return Outputs(logits, self.kernels(grids, wanted), features)

    def describe(self, photos: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """The category logits, the features of each grid, and the mask features."""
        stem, *stages = self.backbone(photos)
        levels = self.pyramid(stages)
        grids = self.grids.features(levels)
        logits = torch.cat([self.category_tower(grid) for grid in grids], dim=1)
        return logits, grids, self.mask_features(stem, levels)

    def kernels(self, grids: Sequence[Tensor], wanted: Tensor | None) -> Tensor:
        """The tower skips each photo's grids that hold no wanted cell: about half of its work."""
        if wanted is None or len(grids) == 1:
            return torch.cat([self.kernel_tower(with_coordinates(grid)) for grid in grids], dim=1)
        kernels = []
        for grid, cells in zip(
            grids, wanted.split([grid[0, 0].numel() for grid in grids], dim=1), strict=True
        ):
            photos = cells.any(dim=1)
            found = self.kernel_tower(with_coordinates(grid[photos]))
            kernels.append(found.new_zeros(len(grid), *found.shape[1:]).index_put((photos,), found))
        return torch.cat(kernels, dim=1)
