"""CBS-Net (Yu, Huang and Li): a ResNet, a transformer beside a convolutional branch, and a decoder."""

from collections.abc import Sequence

from torch import Tensor, nn

from cbsnet.errors import UserError
from cbsnet.models.blocks import ChannelFusion, ConvModulation, DecoderStage, LightDecoderStage
from cbsnet.models.encoder import Encoder
from cbsnet.models.layers import class_head, conv_bn_relu, double_size, pad_to_multiple
from cbsnet.models.transformer import ATTENTIONS, TransformerBlock


class CBSNet(nn.Module):
    """Maps photos of any size (batch × RGB × height × width, 0–1) to class logits of that size.

    A `light` one reduces its channels before the two branches, not after them, and has a lighter decoder.
    """

    def __init__(
        self,
        num_classes: int,
        encoder: str = "resnet50.a1_in1k",
        pretrained: bool | str = False,
        transformer: str | None = "mdta",
        aux_branch: bool = True,
        eca: bool = True,
        heads: int = 8,
        reduced_channels: int = 384,
        decoder_channels: Sequence[int] = (192, 96, 32),
        encoder_blocks: int | Sequence[int] | None = None,
        light: bool = False,
    ) -> None:
        super().__init__()
        if transformer not in (*ATTENTIONS, "none", None):
            raise UserError(f"model.transformer is mdta, standard or none, not '{transformer}'.")
        self.encoder = Encoder(encoder, len(decoder_channels) + 1, pretrained, blocks=encoder_blocks)
        self.stride = 2 ** len(self.encoder.channels)
        *skip_channels, channels = self.encoder.channels
        self.reduce_first = conv_bn_relu(channels, reduced_channels, 1) if light else nn.Identity()
        channels = reduced_channels if light else channels

        self.branches = nn.ModuleList()
        if transformer in ATTENTIONS:
            self.branches.append(TransformerBlock(channels, transformer, heads))
        if aux_branch:
            self.branches.append(ConvModulation(channels))
        self.fuse = ChannelFusion(channels) if len(self.branches) == 2 else nn.Identity()
        self.reduce = nn.Identity() if light else conv_bn_relu(channels, reduced_channels, 1)

        in_channels = [reduced_channels, *decoder_channels[:-1]]
        self.decoder = nn.ModuleList(
            (LightDecoderStage if light else DecoderStage)(*sizes, eca=eca)
            for sizes in zip(in_channels, reversed(skip_channels), decoder_channels, strict=True)
        )
        self.head = class_head(decoder_channels[-1], num_classes)

    def forward(self, photos: Tensor) -> Tensor:
        *skips, features = self.encoder(pad_to_multiple(photos, self.stride))
        features = self.reduce_first(features)
        if self.branches:
            features = self.fuse(*(branch(features) for branch in self.branches))
        features = self.reduce(features)
        for stage, skip in zip(self.decoder, reversed(skips), strict=True):
            features = stage(features, skip)
        height, width = photos.shape[-2:]
        return double_size(self.head(features))[..., :height, :width]
