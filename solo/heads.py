"""What each grid cell predicts: a score for each category, and the kernel that draws its mask."""

import math

from torch import Tensor, nn

from solo.layers import Norm, conv_block

_FIRST_SCORE = 0.01  # or the many empty cells would swamp the first steps


class Tower(nn.Module):
    """3×3 convolutions, shared by all grids. Gives batch × cells × outputs."""

    def __init__(self, inputs: int, channels: int, depth: int, outputs: int, norm: Norm) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(conv_block(channels if n else inputs, channels, norm) for n in range(depth))
        )
        self.output = nn.Conv2d(channels, outputs, 3, padding=1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.normal_(module.weight, std=0.01)

    def forward(self, grid: Tensor) -> Tensor:
        return self.output(self.blocks(grid)).flatten(2).transpose(-1, -2)


class CategoryTower(Tower):
    def __init__(self, inputs: int, channels: int, depth: int, categories: int, norm: Norm) -> None:
        super().__init__(inputs, channels, depth, categories, norm)
        assert self.output.bias is not None
        nn.init.constant_(self.output.bias, math.log(_FIRST_SCORE / (1 - _FIRST_SCORE)))
