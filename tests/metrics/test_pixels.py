import numpy as np
import pytest
from sklearn import metrics

from cbsnet.data.sample import DEFAULT_CLASSES, IGNORE
from cbsnet.metrics.pixels import confusion_matrix, pixel_scores


@pytest.mark.parametrize("seed", range(5))
def test_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truths = rng.choice([0, 1, 2, 3, IGNORE], (3, 20, 30), p=rng.dirichlet([2] * 5)).astype(np.uint8)
    predictions = np.where(rng.random(truths.shape) < 0.6, truths % 4, rng.integers(4, size=truths.shape))
    predictions = predictions.astype(np.uint8)
    pooled = sum(confusion_matrix(*pair, 4) for pair in zip(truths, predictions, strict=True))
    scores = pixel_scores(pooled, DEFAULT_CLASSES)

    pair = truths[truths != IGNORE], predictions[truths != IGNORE]
    np.testing.assert_array_equal(pooled, metrics.confusion_matrix(*pair))
    assert scores["pixel_accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    peers = {"iou": metrics.jaccard_score, "cpa": metrics.recall_score, "cpre": metrics.precision_score}
    for (name, peer), mean in zip(peers.items(), ["miou", "mpa", "mpre"], strict=True):
        assert list(scores[name].values()) == pytest.approx(peer(*pair, labels=[1, 2, 3], average=None))
        assert scores[mean] == pytest.approx(peer(*pair, labels=[1, 2, 3], average="macro"))
    assert list(scores["f1"].values()) == pytest.approx(
        metrics.f1_score(*pair, labels=[1, 2, 3], average=None)
    )


def test_worked_case_with_a_missed_class_and_an_absent_one():
    truth = np.array([[0, 0, 0, 1, 1, 1, 1, 2]], np.uint8)
    predicted = np.array([[0, 1, 1, 1, 1, 1, 0, 0]], np.uint8)
    scores = pixel_scores(confusion_matrix(truth, predicted, 4), DEFAULT_CLASSES)
    assert scores["iou"] == {"crack": 3 / 6, "spalling": 0, "rebar": None}
    assert scores["cpa"] == {"crack": 3 / 4, "spalling": 0, "rebar": None}
    assert scores["cpre"] == {"crack": 3 / 5, "spalling": 0, "rebar": None}
    assert (scores["miou"], scores["mpa"], scores["mpre"], scores["pixel_accuracy"]) == (
        0.25,
        0.375,
        0.3,
        0.5,
    )


def test_sound_walls_alone_have_no_mean():
    empty = np.zeros((4, 4), np.uint8)
    assert pixel_scores(confusion_matrix(empty, empty, 4), DEFAULT_CLASSES)["miou"] is None


def test_counts_a_large_photo_exactly():
    empty = np.zeros((4099, 4099), np.uint8)
    assert confusion_matrix(empty, empty, 2)[0, 0] == 4099**2
