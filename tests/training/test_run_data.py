from dataclasses import replace

import numpy as np
import pytest

from cbsnet.data.drawn import drawn_set
from cbsnet.data.examples import read_example
from cbsnet.errors import UserError
from cbsnet.training.run_data import RunData, Source
from cbsnet.training.semantic import SemanticEvaluator
from tests.helpers import array_sample, labelled_set


def source(classes, labelled=None, count=5, photos=None):
    mask = np.array([[*range(len(classes)), 255]], np.uint8)
    photos = np.random.default_rng(list(repr(photos or classes).encode())).integers(
        256, size=(count, *mask.shape, 3)
    )
    return Source(
        labelled_set(
            [array_sample(f"photo{n}", mask, photos[n].astype(np.uint8)) for n in range(count)],
            classes,
            labelled,
        )
    )


def first_of_each(data):
    return [pool.samples[0] for pool in data.pools(data.new_split(), "train")]


def test_mixed_sets_share_one_numbering_and_know_what_each_leaves_unlabelled():
    data = RunData(
        {"": source(("background", "crack")), "b:": source(("background", "Exposed Rebar", "crack"))}
    )
    cracks, both = first_of_each(data)
    assert data.classes == ("background", "crack", "Exposed Rebar")
    assert (cracks.mask().tolist(), cracks.unlabelled) == ([[0, 1, 255]], {2})
    assert (both.mask().tolist(), both.unlabelled) == ([[0, 2, 1, 255]], set())
    assert [instance.class_id for instance in both.instances()] == [2, 1]


def test_a_class_that_no_set_labels_is_taught_as_absent():
    (sample,) = first_of_each(
        RunData({"": source(("background", "crack", "spalling"), labelled=["spalling"])})
    )
    assert not sample.unlabelled


def test_predictions_of_an_unlabelled_class_are_not_false_alarms():
    data = RunData({"": source(("background", "crack")), "b:": source(("background", "spalling"))})
    sample, evaluator = first_of_each(data)[0], SemanticEvaluator(data.classes, None)
    evaluator.process(sample, read_example(sample), np.array([[2, 1, 1]], np.uint8))
    assert evaluator.scores()["iou"] == {"crack": 1, "spalling": None}


def test_sound_walls_teach_against_every_class_and_add_none():
    walls = source(("background",), labelled=["crack", "spalling", "rebar"])
    data = RunData({"": source(("background", "crack", "leakage"), labelled=["leakage"]), "walls:": walls})
    assert [sample.unlabelled for sample in first_of_each(data)] == [set(), set()]
    assert data.untaught == ("crack",)


def test_photos_that_two_sets_label_are_in_one_part():
    cracks, spalls = (source(("background", name), count=40, photos="same") for name in ("crack", "spalling"))
    split = RunData({"": cracks, "b:": replace(spalls, split_seed=1)}).new_split()
    train, val, test = ({name.removeprefix("b:") for name in names} for names in split.values())
    assert len(train | val | test) == len(train) + len(val) + len(test) == 40


def test_drawn_photos_beside_real_ones_are_never_scored():
    data = RunData({"": source(("background", "crack")), "drawn:": Source(drawn_set(count=20, size=64))})
    drawn = {
        part: sum(name.startswith("drawn:") for name in names) for part, names in data.new_split().items()
    }
    assert drawn == {"train": 20, "val": 0, "test": 0}
    assert not data.synthetic


def test_two_photos_are_the_fewest_and_the_test_photo_stays_held_out():
    split = RunData({"": source(("background", "crack"), count=2)}).new_split()
    assert split["val"] == split["train"] != split["test"]
    with pytest.raises(UserError, match="to train and to test on"):
        RunData({"": source(("background", "crack"), count=1)}).new_split()


def test_a_saved_split_notices_photos_that_are_gone():
    split = RunData({"": source(("background", "crack"), count=20)}).new_split()
    with pytest.raises(UserError, match="gone"):
        RunData({"": source(("background", "crack"))}).part(split, "train")
