"""AM-SOLOv2 as published, and a version of it for thin cracks."""

from collections.abc import Sequence

from torch import nn

from cbsnet.errors import UserError
from cbsnet.models.encoder import Encoder
from measure import CRACK_TYPES
from solo.crack_decoding import CrackDecoder
from solo.decoding import Decoder
from solo.grids import CentreGrids, CrackGrid
from solo.heads import CategoryTower, Tower
from solo.layers import group_norm
from solo.mask_features import FineMaskFeatures, MaskFeatures
from solo.network import SOLOv2
from solo.pyramid import FeaturePyramid


class InstanceNetwork(SOLOv2):
    """With `crack_types`, the class crack is taught as four categories, one for each type."""

    decode: Decoder
    most_masks: int  # drawn for each photo in a training step
    threshold: float  # the least score of an instance that is reported

    @staticmethod
    def count_categories(num_classes: int, crack_types: bool) -> int:
        return num_classes - 1 + crack_types * (len(CRACK_TYPES) - 1)


def _checked_threshold(threshold: float) -> float:
    if not 0 <= threshold < 1:
        raise UserError(f"model.threshold is a score from 0 to below 1, not {threshold}.")
    return threshold


class AMSOLOv2(InstanceNetwork):
    """Without `attention_strides`, this is plain SOLOv2."""

    decode = Decoder()
    most_masks = 128

    def __init__(
        self,
        *,
        num_classes: int,
        pretrained: bool | str = False,
        encoder: str = "resnet50.tv_in1k",
        attention_strides: Sequence[int] = (16, 32),
        light: bool = False,
        crack_types: bool = False,
        threshold: float = 0.1,
    ) -> None:
        backbone = Encoder(encoder, depth=5, pretrained=pretrained)
        width, depth, kernel = (256, 2, 128) if light else (512, 4, 256)
        super().__init__(
            backbone,
            FeaturePyramid(backbone.channels[1:], 256, attention_strides),
            CentreGrids(),
            CategoryTower(256, width, depth, self.count_categories(num_classes, crack_types), group_norm),
            Tower(256 + 2, width, depth, kernel, group_norm),
            MaskFeatures(256, 128, kernel),
        )
        self.threshold = _checked_threshold(threshold)


class CrackSOLO(InstanceNetwork):
    """Narrow, with masks at full resolution and positive cells all along each crack."""

    decode = CrackDecoder()
    most_masks = 8

    def __init__(
        self,
        *,
        num_classes: int,
        pretrained: bool | str = False,
        encoder: str = "resnet18.a1_in1k",
        attention_strides: Sequence[int] = (16, 32),
        crack_types: bool = False,
        threshold: float = 0.25,
    ) -> None:
        backbone = Encoder(encoder, depth=5, pretrained=pretrained)
        width, kernel = 64, 8
        super().__init__(
            backbone,
            FeaturePyramid(backbone.channels[1:], width, attention_strides),
            CrackGrid(),
            CategoryTower(width, width, 2, self.count_categories(num_classes, crack_types), nn.BatchNorm2d),
            Tower(width + 2, width, 2, kernel, nn.BatchNorm2d),
            FineMaskFeatures(backbone.channels[0], width, 32, kernel),
        )
        self.threshold = _checked_threshold(threshold)
