"""CBS-Net's transformer block, with transposed (MDTA) or standard self-attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cbsnet.models.layers import ChannelNorm, depthwise_conv


def _split_heads(projected: Tensor, heads: int) -> tuple[Tensor, ...]:
    """Query, key and value, each as batch × head × pixel × channel."""
    return projected.flatten(2).unflatten(1, (3, heads, -1)).transpose(-1, -2).unbind(1)


def _join_heads(attended: Tensor, like: Tensor) -> Tensor:
    return attended.transpose(1, 2).flatten(2).unflatten(1, like.shape[-2:]).permute(0, 3, 1, 2)


class TransposedAttention(nn.Module):
    """MDTA (Eq. 1–4): channels attend to channels, so the cost is linear in the number of pixels."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project_in = nn.Sequential(nn.Conv2d(channels, 3 * channels, 1), depthwise_conv(3 * channels, 3))
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.project_out = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = _split_heads(self.project_in(features), self.heads)
        similarity = functional.normalize(key, dim=2).transpose(-1, -2) @ functional.normalize(query, dim=2)
        attention = (similarity * self.temperature).softmax(dim=2)
        return self.project_out(_join_heads(value @ attention.to(value.dtype), features))


class StandardAttention(nn.Module):
    """Pixels attend to pixels: the rival of MDTA in the paper's ablation."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project_in = nn.Conv2d(channels, 3 * channels, 1)
        self.project_out = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        query, key, value = (
            part.contiguous() for part in _split_heads(self.project_in(features), self.heads)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        return self.project_out(_join_heads(attended, features))


ATTENTIONS = {"mdta": TransposedAttention, "standard": StandardAttention}


class TransformerBlock(nn.Module):
    def __init__(self, channels: int, attention: str, heads: int, expansion: int = 4) -> None:
        super().__init__()
        self.attend = nn.Sequential(ChannelNorm(channels), ATTENTIONS[attention](channels, heads))
        self.feed_forward = nn.Sequential(
            ChannelNorm(channels),
            nn.Conv2d(channels, expansion * channels, 1),
            nn.GELU(),
            nn.Conv2d(expansion * channels, channels, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        features = features + self.attend(features)
        return features + self.feed_forward(features)
