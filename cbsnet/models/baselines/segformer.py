"""SegFormer, from smp. Its MiT encoder is under NVIDIA's licence, which allows non-commercial use only."""

from segmentation_models_pytorch.decoders.segformer.decoder import SegformerDecoder
from segmentation_models_pytorch.encoders import get_encoder
from segmentation_models_pytorch.encoders.mix_transformer import mix_transformer_encoders
from torch import Tensor, nn

from cbsnet.errors import UserError
from cbsnet.models.baselines.base import Baseline
from cbsnet.models.encoder import Standardise, load_imagenet_weights


class SegFormer(Baseline):
    def __init__(self, num_classes: int, pretrained: bool | str = False, encoder: str = "mit_b3") -> None:
        # smp would hand other names to timm, which may take them for a hub's.
        if encoder not in mix_transformer_encoders:
            raise UserError(
                f"SegFormer's encoders are {', '.join(mix_transformer_encoders)}, not '{encoder}'."
            )
        stages = get_encoder(encoder)
        load_imagenet_weights(stages, encoder, pretrained, lambda: get_encoder(encoder, weights="imagenet"))
        channels = 256 if encoder in ("mit_b0", "mit_b1") else 768  # as published
        decoder = SegformerDecoder(stages.out_channels, segmentation_channels=channels)
        super().__init__(nn.Sequential(Standardise(), stages), decoder, channels, num_classes)

    def describe(self, photos: Tensor) -> Tensor:
        return self.decoder(self.encoder(photos))
