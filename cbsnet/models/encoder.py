"""The convolutional encoder and its ImageNet weights."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from cbsnet.errors import UserError

_WAYS_OUT = (
    "Give a local file with model.pretrained=PATH (.safetensors or .pth), "
    "or train without the weights with model.pretrained=false."
)


class Encoder(nn.Module):
    """The first `depth` stages of a timm network, giving features at strides 2, 4, 8, ...

    `pretrained` is true to download the ImageNet weights, or the path of a file that holds them.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, depth: int, pretrained: bool | str = False) -> None:
        super().__init__()
        # A name from someone else's model file must not reach a hub or a local folder.
        if ":" in name or not timm.is_model(name):
            raise UserError(f"timm has no encoder named '{name}'.")
        self.stages = _build_stages(name, depth, pretrained)
        self.channels: list[int] = self.stages.feature_info.channels()
        for buffer, values in (("mean", IMAGENET_DEFAULT_MEAN), ("std", IMAGENET_DEFAULT_STD)):
            self.register_buffer(buffer, torch.tensor(values).view(1, 3, 1, 1), persistent=False)

    def forward(self, photos: Tensor) -> list[Tensor]:
        return self.stages((photos - self.mean) / self.std)


def _build_stages(name: str, depth: int, pretrained: bool | str) -> Any:
    stages: Any = timm.create_model(name, features_only=True, out_indices=range(depth))
    if (strides := stages.feature_info.reduction()) != [2 << stage for stage in range(depth)]:
        raise UserError(f"The encoder needs features at strides 2, 4, 8, ..., but {name} has {strides}.")
    if pretrained:
        try:
            weights = _imagenet_weights(name, pretrained)
            stages.load_state_dict({key: weights[key] for key in stages.state_dict() if key in weights})
        except Exception as error:  # hubs, proxies and damaged files each raise their own kinds
            cause = "they do not fit it" if "state_dict" in str(error) else str(error).partition("\n")[0]
            raise UserError(
                f"Could not load the ImageNet weights of {name}: {cause.rstrip('.')}.\n{_WAYS_OUT}"
            ) from error
    return stages


def _imagenet_weights(name: str, pretrained: bool | str) -> dict[str, Tensor]:
    if isinstance(pretrained, bool):
        return timm.create_model(name, pretrained=True).state_dict()
    if not Path(pretrained).is_file():
        raise FileNotFoundError(f"there is no file {pretrained}")
    return timm.models.load_state_dict(pretrained, weights_only=True)
