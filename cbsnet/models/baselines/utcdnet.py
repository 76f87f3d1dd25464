"""An approximation of UTCD-Net (Zhang et al., 2023), which has no public code.

It has what the authors describe: a CNN beside a transformer, fusion by attention, and deep supervision.
The choice of each part is ours, to meet the number of parameters in CBS-Net's Table 6.
"""

from typing import Any

import timm
import torch
from timm.layers.cbam import CbamModule
from torch import Tensor, nn

from cbsnet.models.baselines.base import padded, resized_like
from cbsnet.models.blocks import DecoderStage
from cbsnet.models.encoder import Encoder
from cbsnet.models.layers import class_head, conv_bn_relu

_FUSED_CHANNELS = (64, 128, 256, 512)  # at strides 4 to 32
_DECODER_CHANNELS = (512, 256, 64, 32)  # at strides 16 to 2


class UTCDNet(nn.Module):
    """Only the CNN takes ImageNet weights. The transformer starts at random, as CBS-Net's does."""

    has_side_outputs = True

    def __init__(
        self, num_classes: int, pretrained: bool | str = False, encoder: str = "resnet50.a1_in1k"
    ) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, 5, pretrained)
        transformer: Any = timm.create_model("pvt_v2_b1", features_only=True)
        self.transformer = transformer
        stem, *local = self.encoder.channels
        self.fusions = nn.ModuleList(
            nn.Sequential(conv_bn_relu(one + other, fused, 1), CbamModule(fused))
            for one, other, fused in zip(
                local, transformer.feature_info.channels(), _FUSED_CHANNELS, strict=True
            )
        )
        deepest, *skips = reversed((stem, *_FUSED_CHANNELS))
        self.decoder = nn.ModuleList(
            DecoderStage(*sizes, eca=False)
            for sizes in zip((deepest, *_DECODER_CHANNELS[:-1]), skips, _DECODER_CHANNELS, strict=True)
        )
        self.heads = nn.ModuleList(class_head(channels, num_classes) for channels in _DECODER_CHANNELS[:0:-1])

    def forward(self, photos: Tensor, side_outputs: bool = False) -> Tensor:
        """With `side_outputs`, the logits of every head are stacked, those of the final one first."""
        height, width = photos.shape[-2:]
        photos = padded(photos, self.training)
        heads = self.heads if side_outputs else self.heads[:1]
        logits = [
            resized_like(head(features), photos)[..., :height, :width]
            for head, features in zip(heads, reversed(self._decode(photos)), strict=False)
        ]
        return torch.stack(logits) if side_outputs else logits[0]

    def _decode(self, photos: Tensor) -> list[Tensor]:
        """The features at strides 32 to 2."""
        stem, *local = self.encoder(photos)
        distant = self.transformer(self.encoder.standardise(photos))
        *skips, deepest = (
            fuse(torch.cat(both, dim=1)) for fuse, *both in zip(self.fusions, local, distant, strict=True)
        )
        decoded = [deepest]
        for stage, skip in zip(self.decoder, reversed([stem, *skips]), strict=True):
            decoded.append(stage(decoded[-1], skip))
        return decoded
