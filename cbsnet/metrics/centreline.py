"""Whether cracks were found in the right place, whatever width they were drawn at."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from cbsnet.data.sample import connected_instances
from cbsnet.metrics.pixels import Scores, share

Pixels = NDArray[np.bool_]

# Thinning takes a pass for each pixel of depth: minutes for an untrained model's 20 MP blob.
_MOST_THINNING_WORK = 2e8


def centreline_counts(truth: Pixels, predicted: Pixels, tolerance: float) -> NDArray[np.int64]:
    """Skeleton pixels near the other mask and in all: a row for the prediction, one for the truth."""
    return np.array([_near_and_all(predicted, truth, tolerance), _near_and_all(truth, predicted, tolerance)])


def centreline_scores(counts: NDArray[np.int64]) -> Scores:
    precision, recall = (share(near, total) for near, total in counts)
    scores = {
        "precision": precision,
        "recall": recall,
        "f1": share(2 * precision * recall, precision + recall),
    }
    return {f"centreline_{name}": score if counts.any() else None for name, score in scores.items()}


def _near_and_all(cracks: Pixels, other: Pixels, tolerance: float) -> tuple[int, int]:
    reach = np.arange(-int(tolerance), int(tolerance) + 1)
    disc = np.hypot(reach[:, None], reach) <= tolerance
    is_near = cv2.dilate(other.view(np.uint8), disc.view(np.uint8)).view(bool)
    near = total = 0
    for crack in connected_instances(cracks.view(np.uint8)):
        step = _thinning_step(crack.pixels)
        skeleton = skeletonize(crack.pixels[::step, ::step])
        near += step * int(is_near[crack.box][::step, ::step][skeleton].sum())
        total += step * int(skeleton.sum())
    return near, total


def _thinning_step(region: Pixels) -> int:
    """1, except for regions far too wide to be cracks, whose every step-th pixel is thinned instead."""
    if region.size * min(region.shape) < _MOST_THINNING_WORK:
        return 1
    depth = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_C, 3).max()
    return max(1, int(depth) // 32)
