"""An approximation of SDDNet (Choi and Cha, 2019), which has no public code. Its sizes are our choice."""

import torch
from torch import Tensor, nn

from cbsnet.errors import UserError
from cbsnet.models.baselines.base import Baseline, resized_like
from cbsnet.models.encoder import Standardise
from cbsnet.models.layers import conv_bn_relu

_STEM, _WIDTH, _GROWTH = 32, 64, 24


def _separable(in_channels: int, channels: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """The pointwise convolution comes first, so that the depthwise one has few channels to work on."""
    return nn.Sequential(
        conv_bn_relu(in_channels, channels, 1),
        nn.Conv2d(channels, channels, 3, stride, dilation, dilation, groups=channels, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(inplace=True),
    )


class _DenseStage(nn.Module):
    """Halves the size, and then gives each separable convolution the outputs of all before it."""

    def __init__(self, in_channels: int, depth: int) -> None:
        super().__init__()
        self.halve = _separable(in_channels, _WIDTH, stride=2)
        self.layers = nn.ModuleList(_separable(_WIDTH + n * _GROWTH, _GROWTH) for n in range(depth))
        self.channels = _WIDTH + depth * _GROWTH

    def forward(self, features: Tensor) -> Tensor:
        features = self.halve(features)
        for layer in self.layers:
            features = torch.cat([features, layer(features)], dim=1)
        return features


class _AtrousPyramid(nn.Module):
    """ASPP with separable convolutions, small rates and no pooled branch."""

    def __init__(self, in_channels: int, rates: tuple[int, ...] = (1, 2, 3, 4)) -> None:
        super().__init__()
        self.branches = nn.ModuleList(_separable(in_channels, _WIDTH, dilation=rate) for rate in rates)
        self.join = conv_bn_relu(len(rates) * _WIDTH, _WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.join(torch.cat([branch(features) for branch in self.branches], dim=1))


class SDDNet(Baseline):
    def __init__(self, num_classes: int, pretrained: bool | str = False) -> None:
        if pretrained:
            raise UserError("SDDNet has no ImageNet weights. Use model.pretrained=false.")
        stem = nn.Conv2d(3, _STEM, 3, stride=2, padding=1, bias=False)
        fine = _DenseStage(_STEM, depth=2)
        middle = _DenseStage(fine.channels, depth=4)
        coarse = _DenseStage(middle.channels, depth=6)
        super().__init__(
            nn.Sequential(Standardise(), stem, nn.BatchNorm2d(_STEM), nn.ReLU(inplace=True), fine),
            nn.Sequential(_separable(fine.channels + _WIDTH, _WIDTH), _separable(_WIDTH, _WIDTH)),
            _WIDTH,
            num_classes,
        )
        self.context = nn.Sequential(middle, coarse, _AtrousPyramid(coarse.channels))

    def describe(self, photos: Tensor) -> Tensor:
        fine = self.encoder(photos)
        return self.decoder(torch.cat([fine, resized_like(self.context(fine), fine)], dim=1))
