"""torchvision's Mask R-CNN on a timm encoder, with the interface of the other instance networks."""

from typing import Any

from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.roi_heads import paste_masks_in_image
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool

from cbsnet.models.encoder import Encoder
from cbsnet.models.solo import InstanceNetwork
from solo.decoding import Instances, first_marked

Target = dict[str, Tensor]  # one photo's `boxes`, `labels` (categories, counted from 1) and `masks`

_LIGHT = {"box_batch_size_per_image": 128, "rpn_post_nms_top_n_train": 500, "rpn_post_nms_top_n_test": 250}


class _Pyramid(nn.Module):
    out_channels = 256

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.levels = FeaturePyramidNetwork(encoder.channels[1:], self.out_channels, LastLevelMaxPool())

    def forward(self, photos: Tensor) -> dict[str, Tensor]:
        _stem, *stages = self.encoder(photos)
        levels = self.levels({str(n): stage for n, stage in enumerate(stages)})
        return {name: level.float() for name, level in levels.items()}


def _to_float32(head: nn.Module, inputs: Any, outputs: Any) -> Any:
    if isinstance(outputs, Tensor):
        return outputs.float()
    return [_to_float32(head, inputs, each) for each in outputs]


class MaskRCNN(nn.Module):
    """It sees photos at the size given, as the other networks do, and not enlarged to 800 px."""

    def __init__(
        self,
        *,
        num_classes: int,
        pretrained: bool | str = False,
        encoder: str = "resnet50.tv_in1k",
        light: bool = False,
        crack_types: bool = False,
        threshold: float = 0.5,
    ) -> None:
        super().__init__()
        parts = detection.MaskRCNN(
            _Pyramid(Encoder(encoder, 5, pretrained)),
            1 + InstanceNetwork.count_categories(num_classes, crack_types),
            **(_LIGHT if light else {}),
        )
        self.pyramid, self.proposer, self.heads = parts.backbone, parts.rpn, parts.roi_heads
        self.threshold = threshold
        # Anchors and boxes take the type of the features and heads, and bfloat16 skips pixels beyond 256.
        for head in (self.proposer.head, self.heads.box_predictor, self.heads.mask_predictor):
            head.register_forward_hook(_to_float32)

    def forward(self, photos: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        """The named losses, in either mode. Boxes come as integers, which mixed precision leaves alone."""
        return self._detect(photos, [each | {"boxes": each["boxes"].float()} for each in targets])[1]

    @staticmethod
    def decode(network: "MaskRCNN", photo: Tensor) -> Instances:
        """As in SOLOv2, a pixel goes to its best instance, and one that loses most pixels is dropped."""
        (found,), _ = network._detect(photo, None)
        masks = paste_masks_in_image(found["masks"], found["boxes"], photo.shape[2:])[:, 0] > 0.5
        own = first_marked(masks).flatten().bincount(minlength=len(masks) + 1)[1:]
        kept = 2 * own > masks.sum(dim=(1, 2))
        return Instances(first_marked(masks[kept]), found["labels"][kept] - 1, found["scores"][kept])

    def _detect(self, photos: Tensor, targets: list[Target] | None) -> tuple[list[Target], dict[str, Tensor]]:
        # torchvision chooses between losses and detections by mode. No layer of these two depends on it.
        self.proposer.training = self.heads.training = targets is not None
        sizes = [(photos.shape[2], photos.shape[3])] * len(photos)
        levels = self.pyramid(photos)
        proposals, proposal_losses = self.proposer(ImageList(photos, sizes), levels, targets)
        found, losses = self.heads(levels, proposals, sizes, targets)
        return found, {name.removeprefix("loss_"): loss for name, loss in (proposal_losses | losses).items()}
