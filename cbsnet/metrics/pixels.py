"""The paper's pixel scores (Eq. 5–10), all from one confusion matrix pooled over the photos."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cbsnet.data.sample import Mask

Confusion = NDArray[np.int64]  # true class × predicted class
Scores = dict[str, Any]  # a number for each name, or a dict with a number for each class; None is n/a

_EXACT_COUNT = 2**24  # OpenCV returns counts as float32


def confusion_matrix(truth: Mask, predicted: Mask, num_classes: int) -> Confusion:
    """Count pixels by true and predicted class. Ignored pixels fall outside the bins."""
    matrix = np.zeros((num_classes, num_classes), np.int64)
    rows = max(1, _EXACT_COUNT // truth.shape[1])
    for top in range(0, len(truth), rows):
        pair = [truth[top : top + rows], predicted[top : top + rows]]
        matrix += cv2.calcHist(pair, [0, 1], None, [num_classes] * 2, [0, num_classes] * 2).astype(np.int64)
    return matrix


def share(part: float, whole: float) -> float:
    """`part` over `whole`. Missing a class altogether scores 0, so that it cannot raise a mean."""
    return float(part / whole) if whole else 0.0


def pixel_scores(matrix: Confusion, classes: Sequence[str]) -> Scores:
    """Scores for each defect class, and their means, which leave background out as the paper's do."""
    hits, true, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    seen = (true + predicted) > 0

    def by_class(parts: Confusion, wholes: Confusion) -> dict[str, float | None]:
        return {classes[c]: share(parts[c], wholes[c]) if seen[c] else None for c in range(1, len(classes))}

    def mean(scores: dict[str, float | None]) -> float | None:
        known = [score for score in scores.values() if score is not None]
        return sum(known) / len(known) if known else None

    iou, cpa, cpre = by_class(hits, true + predicted - hits), by_class(hits, true), by_class(hits, predicted)
    return {
        "miou": mean(iou),
        "mpa": mean(cpa),
        "mpre": mean(cpre),
        "pixel_accuracy": share(hits.sum(), matrix.sum()),
        "iou": iou,
        "cpa": cpa,
        "cpre": cpre,
        "f1": by_class(2 * hits, true + predicted),
    }
