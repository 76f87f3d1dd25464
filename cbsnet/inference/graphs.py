"""Networks as every runtime runs them: bytes in, with no work left to do before or after."""

from typing import Any

import torch
from torch import Tensor, nn

from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_info import ModelInfo
from solo.network import Outputs, SOLOv2

INPUT_NAME = "photo"
NEVER = -1e4  # a logit that cannot win, and that float16 can hold


def network_input(photos: Tensor) -> Tensor:
    """Bytes as batch × height × width × RGB, to what networks take."""
    return photos.permute(0, 3, 1, 2).contiguous(memory_format=fastest_memory_format(photos.device)) / 255


class Graph(nn.Module):
    output_names: tuple[str, ...]

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.training = network.training


class SemanticGraph(Graph):
    output_names = ("mask", "logits")
    untaught: Tensor | None

    def __init__(self, network: nn.Module, info: ModelInfo) -> None:
        super().__init__(network)
        untaught = torch.tensor([name in info.untaught for name in info.classes]).view(1, -1, 1, 1)
        device = next(network.parameters()).device
        self.register_buffer("untaught", untaught.to(device) if info.untaught else None)

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network(network_input(photo))
        if self.untaught is not None:
            logits = logits.masked_fill(self.untaught, NEVER)
        batch, _, height, width = logits.shape
        # Unless they are flat, OpenVINO searches the logits in a layout padded to 16 classes.
        return logits.flatten(2).argmax(dim=1).to(torch.uint8).reshape(batch, height, width), logits


class SoloGraph(Graph):
    """The network alone: how many masks are drawn depends on the photo, so decoding stays outside."""

    output_names = Outputs._fields

    def forward(self, photo: Tensor) -> tuple[Any, ...]:
        return tuple(self.network(network_input(photo)))


def graph_of(network: nn.Module, info: ModelInfo) -> Graph:
    if info.kind == "semantic":
        return SemanticGraph(network, info)
    if isinstance(network, SOLOv2):
        return SoloGraph(network)
    raise UserError(f"{type(network).__name__} runs in PyTorch alone: its layers depend on what it finds.")
