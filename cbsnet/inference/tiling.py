"""A class mask for a photo of any size, from blended tiles."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from cbsnet.data.sample import Mask, Photo


def tile_spans(length: int, longest: int, overlap: int) -> list[slice]:
    """The fewest equal tiles that cover `length`, each no longer than it needs to be."""
    if length <= longest:
        return [slice(0, length)]
    count = math.ceil((length - overlap) / (longest - overlap))
    # Networks pad to their stride anyway, and real pixels serve better than padding.
    side = min(longest, 32 * math.ceil((overlap + (length - overlap) / count) / 32))
    return [slice(start, start + side) for start in np.linspace(0, length - side, count).astype(int).tolist()]


def _fade(length: int, overlap: int, device: torch.device) -> Tensor:
    """Weights that fall towards both ends of a tile, where the network has seen the least."""
    inwards = torch.arange(length, device=device) + 0.5
    return (torch.minimum(inwards, inwards.flip(0)) / max(overlap, 1)).clamp(max=1).square()


def predict_tiled(photo: Photo, logits_of: Callable[[Photo], Tensor], longest: int, overlap: int) -> Mask:
    """Blend the logits (class × height × width) of tiles, holding only one row of tiles as floats."""
    height, width = photo.shape[:2]
    mask = np.empty((height, width), np.uint8)
    bands = tile_spans(height, longest, overlap)
    carried = None
    for rows, next_top in zip(bands, [*(band.start for band in bands[1:]), height], strict=True):
        band = None
        for columns in tile_spans(width, longest, overlap):
            logits = logits_of(photo[rows, columns]).permute(1, 2, 0)
            if band is None:
                band = logits.new_zeros((len(logits), width, logits.shape[2]), dtype=torch.float32)
            down, across = (_fade(side, overlap, logits.device) for side in logits.shape[:2])
            # The sum needs no dividing by the weights: that would not change which class wins.
            band[:, columns].addcmul_(logits, torch.outer(down, across)[..., None])
        assert band is not None
        if carried is not None:
            band[: len(carried)] += carried
        finished = next_top - rows.start
        mask[rows.start : next_top] = band[:finished].argmax(dim=2).to(torch.uint8).cpu().numpy()
        carried = band[finished:]
    return mask
