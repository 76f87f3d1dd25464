"""COCO's mask AP, and how the types of cracks are confused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from faster_coco_eval.core import mask as run_lengths
from numpy.typing import NDArray

from measure import CRACK_TYPES

RECALLS = np.linspace(0, 1, 101)
AP50, AP75 = 0, 5  # among COCO's ten thresholds of IoU


@dataclass(frozen=True)
class Shape:
    """A true or predicted instance, small enough to keep for a whole test set."""

    mask: dict[str, Any]  # COCO's run-length encoding
    name: str
    crack_type: str | None
    score: float = 1.0


@dataclass(frozen=True)
class PhotoShapes:
    truth: Sequence[Shape]
    predicted: Sequence[Shape]


def encode(rows: NDArray[np.intp], columns: NDArray[np.intp], size: tuple[int, ...]) -> dict[str, Any]:
    """Run lengths straight from pixels, as a whole mask for each would be slow on a large photo."""
    height, width = size
    places = columns * height + rows
    # A pixel's start and the end of the one before it cancel, and the ends of the runs are left.
    edges = np.setxor1d(places, places + 1, assume_unique=True)
    counts = np.trim_zeros(np.diff(edges, prepend=0, append=height * width), "b")
    return run_lengths.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)


def precisions(
    photos: Sequence[PhotoShapes], key: Literal["name", "crack_type"], categories: Sequence[str]
) -> dict[str, NDArray[np.float64]]:
    """For each category that occurs, the precision at each IoU threshold and each of `RECALLS`."""
    truth = _as_coco([photo.truth for photo in photos], key, categories)
    predicted = _as_coco([photo.predicted for photo in photos], key, categories)
    evaluation = COCOeval_faster(truth, predicted, "segm", ranges={"any": [0, 1e10]}, rle_iou_max_workers=1)
    evaluation.evaluate()
    evaluation.accumulate()
    curves = evaluation.eval["precision"][..., 0, -1]  # of any area, and up to 100 in a photo
    return {name: curves[..., n] for n, name in enumerate(categories) if curves[0, 0, n] >= 0}


def _as_coco(photos: Sequence[Sequence[Shape]], key: str, categories: Sequence[str]) -> COCO:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for photo, shapes in enumerate(photos, start=1):
        height, width = shapes[0].mask["size"] if shapes else (1, 1)
        images.append({"id": photo, "height": height, "width": width})
        for shape in shapes:
            if getattr(shape, key) in categories:
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": photo,
                        "category_id": categories.index(getattr(shape, key)) + 1,
                        "segmentation": shape.mask,
                        "area": float(run_lengths.area(shape.mask)),
                        "score": shape.score,
                        "iscrowd": 0,
                    }
                )
    named = [{"id": n, "name": name} for n, name in enumerate(categories, start=1)]
    return COCO({"images": images, "annotations": annotations, "categories": named})


def average_precisions(curves: dict[str, NDArray[np.float64]]) -> dict[str, float | None]:
    picks: dict[str, slice | int] = {"ap": slice(None), "ap50": AP50, "ap75": AP75}
    return {
        name: float(np.mean([curve[pick] for curve in curves.values()])) if curves else None
        for name, pick in picks.items()
    }


def type_confusion(truth: Sequence[Shape], predicted: Sequence[Shape]) -> NDArray[np.int64]:
    """True type × predicted type, for cracks paired at IoU 0.5. The last row and column hold the unpaired."""
    truth = [shape for shape in truth if shape.crack_type]
    predicted = sorted((shape for shape in predicted if shape.crack_type), key=lambda shape: -shape.score)
    counts = np.zeros((len(CRACK_TYPES) + 1,) * 2, np.int64)
    for shape in predicted:
        ious = np.ravel(run_lengths.iou([shape.mask], [each.mask for each in truth], [0] * len(truth)))
        paired = truth.pop(ious.argmax()) if ious.max(initial=0) >= 0.5 else None
        counts[
            CRACK_TYPES.index(paired.crack_type) if paired else -1, CRACK_TYPES.index(shape.crack_type)
        ] += 1
    for missed in truth:
        counts[CRACK_TYPES.index(missed.crack_type), -1] += 1
    return counts
