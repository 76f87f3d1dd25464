"""The paper's dual attention: a pyramid split (Eq. 2–8), then channels and positions (Eq. 9–10)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_KERNEL_SIZES = (3, 5, 7, 9)


class PyramidSplitAttention(nn.Module):
    """Each quarter of the channels is seen at its own scale, and the scales compete for each channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        part, remainder = divmod(channels, len(_KERNEL_SIZES))
        if remainder:
            raise ValueError(f"Attention splits the channels in four, which {channels} do not allow.")
        self.scales = nn.ModuleList(nn.Conv2d(part, part, size, padding=size // 2) for size in _KERNEL_SIZES)
        squeezed = max(4, part // 16)
        self.excite = nn.Sequential(
            nn.Linear(part, squeezed), nn.ReLU(), nn.Linear(squeezed, part), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        parts = features.chunk(len(self.scales), dim=1)
        joined = torch.cat([scale(part) for scale, part in zip(self.scales, parts, strict=True)], dim=1)
        weights = self.excite(joined.mean((2, 3)).unflatten(1, (len(self.scales), -1))).softmax(dim=1)
        return joined * weights.flatten(1)[..., None, None]


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """softmax(Q Kᵀ) V. The fused kernels never hold the map, but want Q and K as wide as V."""
    padding = (0, values.shape[2] - keys.shape[2])
    q, k = (functional.pad(narrow, padding).contiguous()[:, None] for narrow in (queries, keys))
    return functional.scaled_dot_product_attention(q, k, values.contiguous()[:, None], scale=1)[:, 0]


class DualAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.split = PyramidSplitAttention(channels)
        self.query = nn.Linear(channels, max(1, channels // 8))
        self.key = nn.Linear(channels, max(1, channels // 8))
        self.value = nn.Linear(channels, channels)
        self.channel_gain = nn.Parameter(torch.zeros(1))
        self.position_gain = nn.Parameter(torch.zeros(1))

    def forward(self, features: Tensor) -> Tensor:
        features = self.split(features)
        channels = features.flatten(2)
        pixels = channels.transpose(-1, -2)
        by_channel = pixels + self.channel_gain * _attend(channels, channels, channels).transpose(-1, -2)
        by_position = pixels + self.position_gain * _attend(
            self.query(pixels), self.key(pixels), self.value(pixels)
        )
        return (by_channel + by_position).to(features.dtype).transpose(-1, -2).reshape_as(features)
