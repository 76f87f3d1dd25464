"""The limit on what a survey measures."""

import numpy as np

from cbsnet.data.sample import Mask
from cbsnet.errors import UserError

MOST_LINE_PIXELS = 10_000_000  # of cracks and rebar in a photo, which take about 100 bytes each to measure


def refuse_crowded(mask: Mask, classes: tuple[str, ...]) -> None:
    lines = (number for number, name in enumerate(classes) if name in ("crack", "rebar"))
    if np.count_nonzero(mask) > MOST_LINE_PIXELS < sum(np.count_nonzero(mask == line) for line in lines):
        raise UserError(
            f"over {MOST_LINE_PIXELS // 1_000_000} megapixels are marked as crack or rebar, which is more "
            "than can be measured; the model may not suit this photo"
        )
