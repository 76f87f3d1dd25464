"""What the semantic baselines share with each other, and with CBS-Net so that the comparison is fair."""

from torch import Tensor, nn
from torch.nn import functional

from cbsnet.models.layers import class_head, pad_to_multiple

_STRIDE = 32


def padded(photos: Tensor, training: bool) -> Tensor:
    """Batch normalisation cannot train on one photo's single deepest pixel.

    Prediction pads all sizes alike, as a traced network must.
    """
    is_tiny = training and max(photos.shape[-2:]) <= _STRIDE
    return pad_to_multiple(photos, 2 * _STRIDE if is_tiny else _STRIDE)


def resized_like(features: Tensor, other: Tensor) -> Tensor:
    if features.shape[-2:] == other.shape[-2:]:
        return features
    return functional.interpolate(features, other.shape[-2:], mode="bilinear")


class Baseline(nn.Module):
    """Maps photos of any size (batch × RGB × height × width, 0–1) to class logits of that size."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module, channels: int, num_classes: int) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = encoder, decoder, class_head(channels, num_classes)

    def describe(self, photos: Tensor) -> Tensor:
        """The features that the head classifies. smp's decoders take the photos as their first level."""
        return self.decoder([photos, *self.encoder(photos)])

    def forward(self, photos: Tensor) -> Tensor:
        height, width = photos.shape[-2:]
        photos = padded(photos, self.training)
        return resized_like(self.head(self.describe(photos)), photos)[..., :height, :width]
