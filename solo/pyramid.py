"""The feature pyramid, which is where the attention sits."""

from collections.abc import Collection, Sequence

from torch import Tensor, nn
from torch.nn import functional

from solo.attention import DualAttention

STRIDES = (4, 8, 16, 32)


class FeaturePyramid(nn.Module):
    """P2 to P5. Attention acts before the top-down path, so that all finer levels gain from it."""

    def __init__(self, inputs: Sequence[int], channels: int, attention_strides: Collection[int]) -> None:
        super().__init__()
        if not set(attention_strides) <= set(STRIDES):
            raise ValueError(f"Attention can sit at strides {STRIDES}, not {attention_strides}.")
        self.laterals = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, channels, 1),
                DualAttention(channels) if stride in attention_strides else nn.Identity(),
            )
            for width, stride in zip(inputs, STRIDES, strict=True)
        )
        self.outputs = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in STRIDES)

    def forward(self, stages: Sequence[Tensor]) -> list[Tensor]:
        levels = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        for finer in reversed(range(len(levels) - 1)):
            levels[finer] = levels[finer] + functional.interpolate(levels[finer + 1], scale_factor=2)
        return [output(level) for output, level in zip(self.outputs, levels, strict=True)]
