"""Tiny model files with random weights, whose masks show several classes."""

import numpy as np
import torch

from cbsnet.data.drawn import drawn_set
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inference.graphs import network_input
from cbsnet.inference.model_file import save_model, untrained_network
from cbsnet.inference.model_info import ModelInfo
from tests.helpers import TINY_ARGUMENTS

PHOTO = drawn_set(count=1, size=256).samples[0].photo()[:200]
CLASSES = (*DEFAULT_CLASSES[:3], '渗水 <&"> ')
NETWORKS = {
    "cbsnet": ("semantic", "cbsnet.CBSNet", TINY_ARGUMENTS),
    "lite": ("semantic", "cbsnet.CBSNet", TINY_ARGUMENTS | {"light": True, "heads": 2}),
    "pspnet": ("semantic", "baselines.convolutional.PSPNet", {"encoder": "test_resnet"}),
    "am_solov2": ("instance", "solo.AMSOLOv2", {"encoder": "test_resnet", "light": True}),
    "crack_solo": ("instance", "solo.CrackSOLO", {"encoder": "test_resnet", "threshold": 0.01}),
    "mask_rcnn": ("instance", "baselines.mask_rcnn.MaskRCNN", {"encoder": "test_resnet", "light": True}),
}


def write_model(path, name="cbsnet", seed=0, **changes):
    kind, architecture, arguments = NETWORKS[name]
    info = ModelInfo(
        kind=kind,
        architecture=f"cbsnet.models.{architecture}",
        arguments={"num_classes": len(CLASSES), **arguments},
        **{"classes": CLASSES, "resize": None, "tile": 96, "overlap": 16} | changes,
    )
    torch.manual_seed(seed)
    network = untrained_network(info)
    if kind == "semantic":
        network.head.bias.data.zero_()
        for _ in range(20):  # so that batch normalisation keeps the features apart
            network(network_input(torch.from_numpy(PHOTO[None, ::4, ::4].copy())))
    elif name == "crack_solo":
        network.category_tower.output.bias.data.zero_()
        for part in (network.kernel_tower, network.mask_features):
            part.output.bias.data.fill_(0.5)
    save_model(path, network, info)
    return path


def agreement(one, other):
    assert one.shape == other.shape
    return np.mean(one == other)
