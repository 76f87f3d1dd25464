"""The convolutional baselines: timm's encoders under smp's and torchvision's decoders."""

from collections.abc import Sequence
from typing import Any

import torch
from segmentation_models_pytorch.decoders.deeplabv3.decoder import DeepLabV3PlusDecoder
from segmentation_models_pytorch.decoders.pspnet.decoder import PSPDecoder
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from torch import Tensor, nn
from torchvision.models.segmentation.fcn import FCNHead

from cbsnet.errors import UserError
from cbsnet.models.baselines.base import Baseline, resized_like
from cbsnet.models.encoder import Encoder
from cbsnet.models.layers import conv_bn_relu

_RESNET = "resnet50.a1_in1k"  # the weights that CBS-Net starts from


def _dilated(encoder: str, pretrained: bool | str, output_stride: int) -> Encoder:
    if output_stride not in (8, 16):
        raise UserError(f"model.output_stride is 8 or 16, not {output_stride}.")
    return Encoder(encoder, 5, pretrained, output_stride)


class FCN(Baseline):
    def __init__(
        self, num_classes: int, pretrained: bool | str = False, encoder: str = _RESNET, output_stride: int = 8
    ) -> None:
        stages = _dilated(encoder, pretrained, output_stride)
        *layers, classifier = FCNHead(stages.channels[-1], num_classes)
        super().__init__(stages, nn.Sequential(*layers), classifier.in_channels, num_classes)

    def describe(self, photos: Tensor) -> Tensor:
        return self.decoder(self.encoder(photos)[-1])


class PSPNet(Baseline):
    def __init__(
        self, num_classes: int, pretrained: bool | str = False, encoder: str = _RESNET, output_stride: int = 8
    ) -> None:
        stages, channels = _dilated(encoder, pretrained, output_stride), 512
        super().__init__(stages, PSPDecoder(stages.channels, out_channels=channels), channels, num_classes)


class DeepLabV3Plus(Baseline):
    def __init__(
        self,
        num_classes: int,
        pretrained: bool | str = False,
        encoder: str = _RESNET,
        output_stride: int = 16,
    ) -> None:
        stages, channels = _dilated(encoder, pretrained, output_stride), 256
        decoder: Any = DeepLabV3PlusDecoder(
            [3, *stages.channels],
            encoder_depth=5,
            out_channels=channels,
            atrous_rates=[rate * 16 // output_stride for rate in (6, 12, 18)],
            output_stride=output_stride,
            aspp_separable=True,
            aspp_dropout=0.1,
        )
        # The pooled branch has one value for each photo, so its batch norm could not train on a single one.
        decoder.aspp[0].convs[-1][2] = nn.GroupNorm(1, channels)
        super().__init__(stages, decoder, channels, num_classes)


class ResUNet(Baseline):
    def __init__(
        self,
        num_classes: int,
        pretrained: bool | str = False,
        encoder: str = _RESNET,
        decoder_channels: Sequence[int] = (512, 256, 128, 64, 64),
    ) -> None:
        stages = Encoder(encoder, 5, pretrained)
        decoder = UnetDecoder([3, *stages.channels], decoder_channels)
        super().__init__(stages, decoder, decoder_channels[-1], num_classes)


class HRNet(Baseline):
    """HRNetV2: all four branches are joined at stride 4."""

    def __init__(
        self, num_classes: int, pretrained: bool | str = False, encoder: str = "hrnet_w32.ms_in1k"
    ) -> None:
        stages = Encoder(encoder, 5, pretrained)
        channels = sum(stages.channels[1:])
        super().__init__(stages, conv_bn_relu(channels, channels, 1), channels, num_classes)

    def describe(self, photos: Tensor) -> Tensor:
        _stem, *branches = self.encoder(photos)
        return self.decoder(torch.cat([resized_like(branch, branches[0]) for branch in branches], dim=1))
