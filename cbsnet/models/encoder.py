"""The convolutional encoder and its ImageNet weights."""

from collections.abc import Callable, Sequence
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


class Standardise(nn.Module):
    """From RGB in 0–1 to the levels that ImageNet weights expect."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        for buffer, values in (("mean", IMAGENET_DEFAULT_MEAN), ("std", IMAGENET_DEFAULT_STD)):
            self.register_buffer(buffer, torch.tensor(values).view(1, 3, 1, 1), persistent=False)

    def forward(self, photos: Tensor) -> Tensor:
        return (photos - self.mean) / self.std


class Encoder(nn.Module):
    """The first `depth` stages of a timm network, giving features at strides 2, 4, 8, ...

    `pretrained` is true to download the ImageNet weights, or the path of a file that holds them.
    Stages that would pass `output_stride` are dilated instead. A ResNet's keep only their first `blocks`,
    which is one number for all of them or one for each.
    """

    def __init__(
        self,
        name: str,
        depth: int,
        pretrained: bool | str = False,
        output_stride: int | None = None,
        blocks: int | Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        # A name from someone else's model file must not reach a hub or a local folder.
        if ":" in name or not timm.is_model(name):
            raise UserError(f"timm has no encoder named '{name}'.")
        self.standardise = Standardise()
        self.stages = _build_stages(name, depth, output_stride)
        if blocks is not None:
            _shorten_stages(self.stages, blocks)
        self.channels: list[int] = self.stages.feature_info.channels()
        load_imagenet_weights(self.stages, name, pretrained, lambda: timm.create_model(name, pretrained=True))

    def forward(self, photos: Tensor) -> list[Tensor]:
        return self.stages(self.standardise(photos))


def _build_stages(name: str, depth: int, output_stride: int | None) -> Any:
    # Unless told otherwise, timm ends an HRNet's features with layers of its classifier.
    options: dict[str, Any] = {"feature_location": ""} if name.startswith("hrnet") else {}
    stages: Any = timm.create_model(
        name, features_only=True, out_indices=range(depth), output_stride=output_stride, **options
    )
    wanted = [min(2 << stage, output_stride or 1 << depth) for stage in range(depth)]
    if (strides := stages.feature_info.reduction()) != wanted:
        raise UserError(f"The encoder needs features at strides {wanted}, but {name} has {strides}.")
    return stages


def _shorten_stages(stages: nn.Module, blocks: int | Sequence[int]) -> None:
    layers: list[Any] = [layer for name, layer in stages.named_children() if name.startswith("layer")]
    counts = [blocks] * len(layers) if isinstance(blocks, int) else blocks
    if not layers or len(counts) != len(layers) or min(counts) < 1:
        raise UserError(
            "model.encoder_blocks is 1 or more for a ResNet, or a list with a number for each of its stages. "
            "For any other encoder it is null."
        )
    for layer, count in zip(layers, counts, strict=True):
        del layer[count:]


def load_imagenet_weights(
    stages: nn.Module, name: str, pretrained: bool | str, download: Callable[[], nn.Module]
) -> None:
    """Fill `stages` as `pretrained` asks, or stop and say why not."""
    if not pretrained:
        return
    try:
        weights = download().state_dict() if isinstance(pretrained, bool) else _read_weights(pretrained)
        stages.load_state_dict({key: weights[key] for key in stages.state_dict() if key in weights})
    except Exception as error:  # hubs, proxies and damaged files each raise their own kinds
        cause = "they do not fit it" if "state_dict" in str(error) else str(error).partition("\n")[0]
        raise UserError(
            f"Could not load the ImageNet weights of {name}: {cause.rstrip('.')}.\n{_WAYS_OUT}"
        ) from error


def _read_weights(path: str) -> dict[str, Tensor]:
    if not Path(path).is_file():
        raise FileNotFoundError(f"there is no file {path}")
    return timm.models.load_state_dict(path, weights_only=True)
