"""Small parts that the neck, the heads and the mask branch share."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

Norm = Callable[[int], nn.Module]


def group_norm(channels: int) -> nn.Module:
    return nn.GroupNorm(math.gcd(32, channels), channels)


def conv_block(inputs: int, outputs: int, norm: Norm, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs), nn.ReLU(inplace=True))


def resized(features: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(features, tuple(size), mode="bilinear")


def with_coordinates(features: Tensor) -> Tensor:
    """Two more channels, x and y from −1 to 1, by which a convolution can tell places apart."""
    count, _, height, width = features.shape
    x, y = (torch.linspace(-1, 1, side, device=features.device) for side in (width, height))
    places = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=2).to(features.dtype)
    # Joined as pixels × channels, the result stays channels-last in memory.
    return torch.cat([features.permute(0, 2, 3, 1), places.expand(count, -1, -1, -1)], 3).permute(0, 3, 1, 2)
