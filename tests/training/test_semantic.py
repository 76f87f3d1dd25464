from dataclasses import replace

import numpy as np
import pytest
import torch

from cbsnet.data.examples import read_example
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inference.model_info import ModelInfo
from cbsnet.losses import CellDice, CrossEntropy, WeightedLosses
from cbsnet.training.held_out import in_models_classes
from cbsnet.training.run_data import Source
from cbsnet.training.semantic import SemanticTask
from tests.helpers import array_sample, labelled_set

INFO = ModelInfo(
    kind="semantic", architecture="", arguments={}, classes=DEFAULT_CLASSES, resize=None, tile=64, overlap=0
)
TASK = SemanticTask(INFO, WeightedLosses({"ce": CrossEntropy()}, {"ce": 1}))


def sample_of(labels, unlabelled):
    return replace(array_sample("wall", np.array([labels], np.uint8)), unlabelled=frozenset(unlabelled))


@pytest.mark.parametrize(
    ("label", "unlabelled", "accepted"),
    [(2, [3], 0.3 + 0.4), (2, [], 0.3), (0, [3], 0.1 + 0.4), (1, [3], 0.2)],
)
def test_a_spall_may_hold_rebar_where_rebar_is_not_labelled(label, unlabelled, accepted):
    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log().view(1, 4, 1, 1)
    losses = TASK.losses(lambda _: logits, TASK.collate([read_example(sample_of([label], unlabelled))]))
    assert losses["ce"].item() == pytest.approx(-np.log(accepted))


@pytest.mark.parametrize(("unlabelled", "iou"), [([3], 1), ([], 0.5)])
def test_such_rebar_is_scored_as_the_spall(unlabelled, iou):
    sample, evaluator = sample_of([2, 2, 0], unlabelled), TASK.evaluator(thorough=False)
    evaluator.process(sample, read_example(sample), np.array([[2, 3, 3]], np.uint8))
    assert evaluator.scores()["iou"]["spalling"] == iou


@pytest.mark.parametrize(("untaught", "expected"), [(["rebar"], [1, 2, 2]), ([], [1, 2, 3])])
def test_a_model_that_knows_no_rebar_may_call_it_spalling(untaught, expected):
    source = Source(labelled_set([sample_of([1, 2, 3], [])]))
    assert in_models_classes(source, DEFAULT_CLASSES, untaught)[0].mask().tolist() == [expected]


@pytest.mark.parametrize(("names", "expected"), [(("rust", "crack"), 1 - 2.2 / 2.6), (("rust", "leak"), 0)])
def test_the_loss_of_cells_finds_the_cracks_by_name(names, expected):
    loss = WeightedLosses({"cells": CellDice()}, {"cells": 1})
    task = SemanticTask(replace(INFO, classes=("background", *names)), loss)
    logits = torch.tensor([0.1, 0.3, 0.6]).log().view(1, 3, 1, 1)
    losses = task.losses(lambda _: logits, task.collate([read_example(sample_of([2], []))]))
    assert losses["cells"].item() == pytest.approx(expected)
