import random
from collections import Counter

import pytest

from cbsnet.data.sample import Sample
from cbsnet.data.splits import split_samples


class Named(Sample):
    photo = mask = None


def crops(sources, present=(1,), part=None, each=1):
    return [
        Named(name=f"{source}-{crop}", source=str(source), size=(1, 1), present=frozenset(present), part=part)
        for source in sources
        for crop in range(each)
    ]


def sizes(parts):
    return [len(parts[part]) for part in ("train", "val", "test")]


@pytest.mark.parametrize("seed", range(5))
def test_each_group_is_split_evenly_and_each_source_stays_whole(seed):
    groups = {(1,): 60, (2,): 30, (3,): 10, (2, 3): 20, (): 10}
    samples = [
        sample
        for present, count in groups.items()
        for sample in crops([f"{present}{number}" for number in range(count)], present, each=3)
    ]
    parts = split_samples(samples, seed=seed)
    assert len({(sample.source, part) for part in parts for sample in parts[part]}) == 130
    for part in ("val", "test"):
        shown = Counter(tuple(sorted(sample.present)) for sample in parts[part])
        assert shown == {present: 3 * count // 10 for present, count in groups.items()}


def test_the_split_depends_on_the_seed_and_not_on_file_order():
    samples = crops(range(50))
    assert split_samples(random.Random(0).sample(samples, 50), seed=1) == split_samples(samples, seed=1)
    assert split_samples(samples, seed=2) != split_samples(samples, seed=1)


def test_three_official_parts_are_kept():
    official = {
        "train": crops("ab", part="train"),
        "val": crops("c", part="val"),
        "test": crops("d", part="test"),
    }
    assert split_samples([sample for part in official.values() for sample in part], seed=0) == official


@pytest.mark.parametrize("second", ["val", "test"])
def test_the_second_of_two_parts_is_the_test_part(second):
    held_out = crops("xyz", part=second)
    parts = split_samples(crops(range(40), part="train") + held_out, seed=0)
    assert parts["test"] == held_out
    assert sizes(parts) == [36, 4, 3]


@pytest.mark.parametrize(
    ("sources", "expected"), [(1, [2, 0, 0]), (2, [2, 0, 2]), (3, [2, 2, 2]), (5, [6, 2, 2])]
)
def test_tiny_sets_fill_training_first(sources, expected):
    assert sizes(split_samples(crops(range(sources), each=2), seed=0)) == expected


def test_a_set_without_training_photos_is_for_scoring():
    assert sizes(split_samples(crops(range(10), part="val"), seed=0)) == [0, 0, 10]


def test_shares_can_be_chosen():
    assert sizes(split_samples(crops(range(10)), seed=0, val=0, test=0.3)) == [7, 0, 3]
    assert sizes(split_samples(crops(range(3)), seed=0, val=0.1, test=0.8)) == [1, 1, 1]
