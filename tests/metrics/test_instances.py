import numpy as np
import pytest
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cbsnet.metrics.instances import (
    PhotoShapes,
    Shape,
    average_precisions,
    encode,
    precisions,
    type_confusion,
)

NAMES = ["crack", "spalling", "rebar"]


def box(top, left, height, width):
    mask = np.zeros((40, 50), bool)
    mask[top : top + height, left : left + width] = True
    return mask


def shape(mask, name="crack", crack_type=None, score=1.0):
    return Shape(encode(*np.nonzero(mask), mask.shape), name, crack_type, score)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 1])
def test_run_lengths_are_pycocotools(share):
    mask = np.random.default_rng(0).random((13, 7)) < share
    assert shape(mask).mask == coco_masks.encode(np.asfortranarray(mask, np.uint8))


def pycocotools_scores(photos):
    def annotations(side):
        listed = [(n, each) for n, photo in enumerate(photos) for each in getattr(photo, side)]
        return [
            {
                "id": k + 1,
                "image_id": n,
                "category_id": NAMES.index(each.name),
                "segmentation": dict(each.mask),
            }
            | {"score": each.score, "area": 1, "iscrowd": 0}
            for k, (n, each) in enumerate(listed)
        ]

    truth = COCO()
    truth.dataset = {
        "images": [{"id": n, "height": 40, "width": 50} for n in range(len(photos))],
        "categories": [{"id": n} for n in range(len(NAMES))],
        "annotations": annotations("truth"),
    }
    truth.createIndex()
    evaluation = COCOeval(truth, truth.loadRes(annotations("predicted")), "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return dict(zip(["ap", "ap50", "ap75"], evaluation.stats, strict=False))


@pytest.mark.parametrize("seed", range(3))
def test_ap_is_pycocotools_with_empty_photos_and_an_absent_class(seed):
    rng, photos = np.random.default_rng(seed), []
    for count in [0, 0, 1, 3, 6, 6]:
        boxes = [(rng.integers(5, 25, 4), NAMES[rng.integers(2)]) for _ in range(count)]
        near = [(at + rng.integers(-2, 3, 4), name) for at, name in boxes[1:] * 2]
        wrong = [(rng.integers(5, 25, 4), NAMES[rng.integers(3)]) for _ in range(rng.integers(3))]
        predicted = [shape(box(*at), name, score=rng.random()) for at, name in near + wrong]
        photos.append(PhotoShapes([shape(box(*at), name) for at, name in boxes], predicted))
    expected = pycocotools_scores(photos)
    assert 0 < expected["ap"] < expected["ap50"] < 1
    assert average_precisions(precisions(photos, "name", NAMES)) == pytest.approx(expected)


def test_ap_is_zero_without_predictions_and_undefined_without_truth():
    crack = [shape(box(1, 1, 5, 5))]
    assert average_precisions(precisions([PhotoShapes(crack, [])], "name", NAMES))["ap"] == 0
    assert average_precisions(precisions([PhotoShapes([], crack)], "name", NAMES))["ap"] is None


def test_types_are_confused_missed_and_invented():
    level, upright, elsewhere = box(0, 0, 2, 30), box(5, 0, 30, 2), box(20, 20, 9, 9)
    truth = [shape(level, crack_type="longitudinal"), shape(upright, crack_type="transverse")]
    predicted = [
        shape(level, crack_type="longitudinal", score=0.4),
        shape(level, crack_type="oblique", score=0.9),
        shape(elsewhere, crack_type="mesh"),
        shape(upright, name="rebar"),
    ]
    assert np.argwhere(type_confusion(truth, predicted)).tolist() == [[0, 2], [1, 4], [4, 0], [4, 3]]
