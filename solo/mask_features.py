"""The features from which each cell's kernel draws its mask."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from solo.layers import conv_block, group_norm, resized, with_coordinates
from solo.pyramid import STRIDES


class MaskFeatures(nn.Module):
    """As published: each level is brought to stride 4 and they are summed. P5 carries coordinates."""

    stride = 4

    def __init__(self, inputs: int, channels: int, outputs: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList([conv_block(inputs, channels, group_norm)])
        for doublings in range(1, len(STRIDES)):
            path = nn.Sequential()
            first = inputs + 2 * (doublings == len(STRIDES) - 1)
            for n in range(doublings):
                path.append(conv_block(channels if n else first, channels, group_norm))
                path.append(nn.Upsample(scale_factor=2, mode="bilinear"))
            self.paths.append(path)
        self.output = conv_block(channels, outputs, group_norm, size=1)

    def forward(self, stem: Tensor, levels: Sequence[Tensor]) -> Tensor:
        levels = [*levels[:-1], with_coordinates(levels[-1])]
        return self.output(sum(path(level) for path, level in zip(self.paths, levels, strict=True)))


class FineMaskFeatures(nn.Module):
    """At full resolution, so that a mask can be one pixel wide. The backbone's stem gives the detail."""

    stride = 1

    def __init__(self, stem: int, inputs: int, channels: int, outputs: int) -> None:
        super().__init__()
        self.paths = nn.ModuleList(conv_block(inputs, channels, nn.BatchNorm2d, size=1) for _ in STRIDES)
        self.merge = conv_block(channels + 2, channels, nn.BatchNorm2d)
        self.detail = nn.Conv2d(stem, channels, 1, bias=False)
        self.refine = conv_block(channels, channels, nn.BatchNorm2d)
        self.output = nn.Conv2d(channels, 4 * outputs, 1)
        self.unfold = nn.PixelShuffle(2)
        with torch.no_grad():  # the four pixels of a block start alike, or masks would start chequered
            for parameter in self.output.parameters():
                parameter.copy_(parameter[:outputs].repeat_interleave(4, dim=0))

    def forward(self, stem: Tensor, levels: Sequence[Tensor]) -> Tensor:
        merged = self.paths[-1](levels[-1])
        for finer in reversed(range(len(levels) - 1)):
            merged = self.paths[finer](levels[finer]) + resized(merged, levels[finer].shape[2:])
        merged = resized(self.merge(with_coordinates(merged)), stem.shape[2:])
        return self.unfold(self.output(self.refine(merged + self.detail(stem))))
