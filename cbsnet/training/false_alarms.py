"""Where a model sees defects on its training photos that are not there: it has most to learn from these."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from cbsnet.data.examples import Example, read_example
from cbsnet.data.sample import Mask, Sample
from cbsnet.data.tile_cache import Spots, defect_spots

_NEAR_A_LABEL = np.ones((25, 25), np.uint8)  # what is found there is only a defect's edge or end


def false_alarm_spots(samples: Iterable[Sample], predict: Callable[[Example], Mask]) -> dict[str, Spots]:
    """By the names of the samples that have any."""
    spots = {sample.name: _spots(read_example(sample), predict) for sample in samples}
    return {name: found for name, found in spots.items() if len(found)}


def _spots(example: Example, predict: Callable[[Example], Mask]) -> Spots:
    false = predict(example) * (cv2.dilate(example.mask, _NEAR_A_LABEL) == 0)
    for class_id in example.unlabelled:
        false[false == class_id] = 0
    return defect_spots(false)
