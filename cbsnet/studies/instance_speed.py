"""The instance networks against torchvision's Mask R-CNN, all on ResNet50, from a photo to its masks."""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torchvision.models.detection import maskrcnn_resnet50_fpn

from cbsnet.hardware import best_device, fastest_dtype, fastest_memory_format, keep_freed_memory
from cbsnet.models.solo import AMSOLOv2, CrackSOLO, InstanceNetwork

BASELINE = "Mask R-CNN"
_WARM_UP_ROUNDS = 2
_CANDIDATES_PER_INSTANCE = 5  # as in SOLOv2's 500 for 100

Finder = Callable[[Tensor], Tensor]  # a batch of one photo, to its masks


def seconds_per_photo(side: int, instances: int, rounds: int) -> dict[str, float]:
    """Medians over rounds in which the networks take turns.

    The weights are random and the score thresholds are off, so `instances` pass each network's NMS.
    """
    keep_freed_memory()
    torch.manual_seed(0)
    device = best_device()
    dtype = fastest_dtype(device)
    layout: dict[str, Any] = {"device": device, "memory_format": fastest_memory_format(device)}
    common: dict[str, Any] = {"num_classes": 2, "encoder": "resnet50"}
    finders = {
        BASELINE: _mask_rcnn(side, instances, layout),
        "am_solov2": _solo(AMSOLOv2(**common), instances, layout),
        "am_solov2, light heads": _solo(AMSOLOv2(**common, light=True), instances, layout),
        "crack_solo": _solo(CrackSOLO(**common), instances, layout),
    }
    photo = torch.rand(1, 3, side, side).to(**layout)
    seconds: dict[str, list[float]] = {name: [] for name in finders}
    with torch.no_grad(), torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        for _ in range(_WARM_UP_ROUNDS + rounds):
            for name, find in finders.items():
                start = time.perf_counter()
                find(photo).cpu()  # which also waits for a GPU
                seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[_WARM_UP_ROUNDS:]) for name, taken in seconds.items()}


def _mask_rcnn(side: int, instances: int, layout: dict[str, Any]) -> Finder:
    network = maskrcnn_resnet50_fpn(
        weights_backbone=None,
        num_classes=2,
        min_size=side,
        max_size=side,
        box_score_thresh=0,
        box_detections_per_img=instances,
    )
    network.eval().to(**layout)
    return lambda photo: network(list(photo))[0]["masks"] > 0.5


def _solo(network: InstanceNetwork, instances: int, layout: dict[str, Any]) -> Finder:
    decode = replace(
        network.decode,
        least_cell_score=0,
        least_score=0,
        most_candidates=min(network.decode.most_candidates, _CANDIDATES_PER_INSTANCE * instances),
        most_instances=instances,
    )
    network.eval().to(**layout)
    return lambda photo: decode(network, photo).numbers
