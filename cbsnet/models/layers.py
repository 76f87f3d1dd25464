"""Small layers that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_BACKGROUND_HEAD_START = 3.0  # most pixels are sound, so the first steps need not be spent learning that


def conv_bn_relu(in_channels: int, out_channels: int, kernel_size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


def depthwise_conv(channels: int, kernel_size: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, kernel_size, padding=kernel_size // 2, groups=channels)


def class_head(channels: int, num_classes: int) -> nn.Conv2d:
    head = nn.Conv2d(channels, num_classes, 1)
    head.bias = nn.Parameter(_BACKGROUND_HEAD_START * torch.eye(num_classes)[0])
    return head


def double_size(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")


def pad_to_multiple(photos: Tensor, stride: int) -> Tensor:
    """Extend the bottom and right edges, so that features of every stride line up."""
    height, width = photos.shape[-2:]
    return functional.pad(photos, (0, -width % stride, 0, -height % stride), mode="replicate")


class ChannelNorm(nn.LayerNorm):
    """Layer normalisation over the channels of each pixel."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
