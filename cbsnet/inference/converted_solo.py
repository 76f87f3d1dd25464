"""A SOLOv2 network that another runtime computes, in the form that its decoder calls."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from cbsnet.inference.model_file import untrained_network
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.predictor import Runtime


class ConvertedSolo(nn.Module):
    def __init__(self, runtime: Runtime, info: ModelInfo) -> None:
        super().__init__()
        with torch.device("meta"):  # its settings are wanted, not its weights
            network: Any = untrained_network(info)
        self.decode, self.grids, self.threshold = network.decode, network.grids, network.threshold
        self.run = runtime.run

    def describe(self, photo: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """The kernels are computed already, and stand in for the features of the grids."""
        (outputs,) = self.run([(255 * photo[0]).round().byte().permute(1, 2, 0).numpy()])
        logits, kernels, features = map(torch.from_numpy, outputs)
        return logits, [kernels], features

    def kernels(self, grids: Sequence[Tensor], wanted: Tensor) -> Tensor:
        return grids[0]
