"""Both layouts, made narrow so that they train in seconds, learn two photos by heart."""

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from solo.crack_decoding import CrackDecoder
from solo.decoding import Decoder
from solo.grids import CentreGrids, CrackGrid
from solo.heads import CategoryTower, Tower
from solo.layers import group_norm
from solo.losses import assign, solo_losses
from solo.mask_features import FineMaskFeatures, MaskFeatures
from solo.network import SOLOv2
from solo.pyramid import FeaturePyramid

WIDTH = 16


class Backbone(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList(nn.Conv2d(WIDTH if n else 3, WIDTH, 4, 2, 1) for n in range(5))

    def forward(self, features):
        return [features := stage(features).relu() for stage in self.stages]


def narrow_network(grids, mask_features, norm):
    pyramid = FeaturePyramid([WIDTH] * 4, WIDTH, attention_strides=[16, 32])
    towers = CategoryTower(WIDTH, WIDTH, 2, 2, norm), Tower(WIDTH + 2, WIDTH, 2, 8, norm)
    return SOLOv2(Backbone(), pyramid, grids, *towers, mask_features).to(memory_format=torch.channels_last)


def published():
    return narrow_network(CentreGrids(), MaskFeatures(WIDTH, WIDTH, 8), group_norm)


def for_cracks():
    return narrow_network(CrackGrid(), FineMaskFeatures(WIDTH, WIDTH, WIDTH, 8), nn.BatchNorm2d)


def two_photos(thickness):
    numbers = np.zeros((2, 64, 64), np.int32)
    cv2.line(numbers[0], (4, 10), (58, 18), 1, thickness)
    cv2.line(numbers[0], (8, 54), (56, 44), 2, thickness)
    cv2.line(numbers[1], (24, 4), (40, 58), 1, thickness)
    numbers = torch.from_numpy(numbers)
    photos = 0.1 * torch.randn(2, 3, 64, 64) + (numbers > 0)[:, None]
    return photos, numbers, torch.tensor([[0, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    ("build", "decode", "thickness"), [(published, Decoder(), 9), (for_cracks, CrackDecoder(), 1)]
)
def test_learns_two_photos(build, decode, thickness):
    torch.manual_seed(0)
    network, (photos, numbers, categories) = build(), two_photos(thickness)
    targets = assign(network.grids, numbers, categories, torch.ones(2, 2, dtype=torch.bool))
    optimiser = torch.optim.Adam(network.parameters(), 0.01, fused=True)
    for _ in range(100):
        optimiser.zero_grad()
        sum(solo_losses(network(photos, targets.owners > 0), targets, most_masks=16).values()).backward()
        optimiser.step()

    network.eval().requires_grad_(False)
    for photo, truth, kinds in zip(photos, numbers, categories, strict=True):
        found = decode(network, photo[None])
        assert (found.scores > 0.3).sum() == truth.max()
        for number in range(1, truth.max() + 1):
            match = found.numbers[truth == number].mode().values
            one, other = truth == number, found.numbers == match
            assert (one & other).sum() / (one | other).sum() > 0.8
            assert found.categories[match - 1] == kinds[number]
