"""CBS-Net's convolutional blocks: the auxiliary branch, the fusion and the decoder."""

import math

import torch
from torch import Tensor, nn

from cbsnet.models.layers import ChannelNorm, conv_bn_relu, depthwise_conv, double_size


class ConvModulation(nn.Module):
    """The auxiliary branch: a large depthwise kernel weights a projection of the same features."""

    def __init__(self, channels: int, kernel_size: int = 11) -> None:
        super().__init__()
        self.norm = ChannelNorm(channels)
        self.weights = depthwise_conv(channels, kernel_size)
        self.values = nn.Conv2d(channels, channels, 1)
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        normalised = self.norm(features)
        return features + self.project(self.weights(normalised) * self.values(normalised))


class ChannelFusion(nn.Module):
    """CFFM: joins two branches, halves the channels and reweights them by squeeze and excitation."""

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        self.halve = conv_bn_relu(2 * channels, channels, 1)
        self.excite = nn.Sequential(
            nn.Linear(channels, channels // reduction),
            nn.ReLU(),
            nn.Linear(channels // reduction, channels),
            nn.Sigmoid(),
        )

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        fused = self.halve(torch.cat([first, second], dim=1))
        return fused * self.excite(fused.mean(dim=(2, 3)))[:, :, None, None]


class EfficientChannelAttention(nn.Module):
    """ECA: each channel is weighted from the means of its neighbours, more of them in wider layers."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        kernel_size = int((math.log2(channels) + 1) / 2) | 1
        self.mix = nn.Conv1d(1, 1, kernel_size, padding=kernel_size // 2, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.mix(features.mean(dim=(2, 3))[:, None]).sigmoid()
        return features * weights[:, 0, :, None, None]


class DecoderStage(nn.Module):
    def __init__(self, in_channels: int, skip_channels: int, out_channels: int, eca: bool) -> None:
        super().__init__()
        self.weigh_skip = EfficientChannelAttention(skip_channels) if eca else nn.Identity()
        self.convs = nn.Sequential(
            conv_bn_relu(in_channels + skip_channels, out_channels), conv_bn_relu(out_channels, out_channels)
        )

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.convs(torch.cat([double_size(features), self.weigh_skip(skip)], dim=1))


class LightDecoderStage(nn.Module):
    """Narrows both inputs and adds them, which leaves one thin convolution at the higher resolution."""

    def __init__(self, in_channels: int, skip_channels: int, out_channels: int, eca: bool) -> None:
        super().__init__()
        self.narrow = conv_bn_relu(in_channels, out_channels, 1)
        self.narrow_skip = conv_bn_relu(skip_channels, out_channels, 1)
        self.weigh_skip = EfficientChannelAttention(out_channels) if eca else nn.Identity()
        self.conv = conv_bn_relu(out_channels, out_channels)

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        return self.conv(double_size(self.narrow(features)) + self.weigh_skip(self.narrow_skip(skip)))
