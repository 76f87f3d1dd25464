from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from cbsnet.data.augment import recipe
from cbsnet.data.crops import Crops, Pool
from cbsnet.data.examples import Example, read_example
from cbsnet.data.sample import IGNORE
from cbsnet.data.tile_cache import TiledExample
from tests.helpers import array_sample


def blocks(name, seed=0, size=(5, 6)):
    mask = np.kron(np.random.default_rng(seed).integers(4, size=size), np.ones((24, 24)))
    return array_sample(name, mask.astype(np.uint8))


def crops(pools, cache, augment="none", **changes):
    settings = {"side": 64, "resize": False, "defect_share": 0.5, "instances": False, "seed": 0} | changes
    return Crops(pools=pools, recipe=recipe(augment), cache=cache, **settings)


@pytest.mark.parametrize("augment", ["paper", "strong", "field"])
def test_an_example_depends_on_its_seed_and_number_alone(tmp_path, augment):
    pools = [Pool([blocks(f"photo{n}", n) for n in range(4)])]
    first, second, other = (crops(pools, tmp_path, augment, seed=seed) for seed in (0, 0, 1))
    forwards = [first[n].photo.tobytes() for n in range(12)]
    assert forwards == [second[n].photo.tobytes() for n in reversed(range(12))][::-1]
    assert len({*forwards, *(other[n].photo.tobytes() for n in range(12))}) == 24


def test_an_epoch_shows_each_photo_once(tmp_path):
    sequence = crops([Pool([blocks(f"photo{n}") for n in range(7)])], tmp_path)
    epochs = [[sequence[7 * epoch + n].name for n in range(7)] for epoch in range(2)]
    assert len(set(epochs[0])) == len(set(epochs[1])) == 7
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("weight", [0.05, 3])
def test_sets_share_the_crops_by_weight_not_by_size(tmp_path, weight):
    pools = [Pool([blocks(f"many{n}") for n in range(9)]), Pool([blocks("single")], weight)]
    sequence = crops(pools, tmp_path, defect_share=0)
    assert Counter(sequence[n].name for n in range(600))["single"] / 600 == pytest.approx(
        weight / (1 + weight), abs=0.02
    )


@pytest.mark.parametrize("augment", ["paper", "strong"])
def test_labels_follow_the_photo_through_augmentation(tmp_path, augment):
    sequence = crops([Pool([blocks("photo")])], tmp_path, augment)
    for example in (sequence[n] for n in range(30)):
        assert example.photo.shape == (64, 64, 3)
        assert np.corrcoef(example.photo.mean(axis=2).ravel(), example.mask.ravel())[0, 1] > 0.9


def test_the_papers_recipe_changes_a_third_of_the_photos_in_two_ways_or_more():
    labels = np.zeros((32, 32), np.int32)
    labels[0, 0] = 1
    plain, paper, counts = (
        Example("grey", np.full((32, 32, 3), 200, np.uint8), labels),
        recipe("paper"),
        Counter(),
    )
    for seed in range(300):
        changed = paper.apply(plain, np.random.default_rng(seed))
        brightness, noise = changed.photo.mean() / 200, changed.photo.std() / 255
        assert 0.34 < brightness < 0.91 or brightness == pytest.approx(1, abs=0.01)
        assert noise < 0.055
        counts[sum([brightness < 0.95, noise > 0, changed.labels[0, 0] == 0])] += 1
    assert set(counts) == {0, 2, 3}
    assert counts[0] / 300 == pytest.approx(2 / 3, abs=0.08)


def test_crops_find_a_speck_in_a_large_photo_that_is_decoded_once(tmp_path):
    mask = np.zeros((1500, 2000), np.uint8)
    mask[1200:1203, 300:303] = 1
    sample = array_sample("large", mask)
    sequence = crops([Pool([sample])], tmp_path)
    assert np.mean([sequence[n].mask.any() for n in range(200)]) == pytest.approx(0.5, abs=0.1)
    assert len(sample.reads) == 1


def test_tiles_give_back_any_window(tmp_path):
    rng = np.random.default_rng(0)
    photo = cv2.GaussianBlur(rng.integers(256, size=(600, 720, 3), dtype=np.uint8), (0, 0), 1)
    sample = array_sample("裂缝/a b", blocks("", size=(25, 30)).mask(), photo)
    whole = read_example(sample, instances=True)
    tiled = TiledExample(tmp_path, sample, lambda _: whole)
    for window in [(0, 0, 600, 720), (255, 250, 2, 300), (512, 512, 88, 208)]:
        np.testing.assert_array_equal(tiled.cropped(*window).labels, whole.cropped(*window).labels)
        assert cv2.absdiff(tiled.cropped(*window).photo, whole.cropped(*window).photo).mean() < 1.5


def test_a_defect_that_left_no_pixels_is_not_looked_for(tmp_path):
    hidden = replace(array_sample("hidden", np.full((80, 80), IGNORE, np.uint8)), present=frozenset([1]))
    assert (crops([Pool([hidden])], tmp_path, defect_share=1)[0].mask == IGNORE).all()


def test_what_pads_a_small_photo_is_ignored(tmp_path):
    example = crops([Pool([blocks("small", size=(1, 2))])], tmp_path)[0]
    assert example.photo.shape == (64, 64, 3)
    assert np.count_nonzero(example.mask != IGNORE) == 24 * 48


def test_resizing_shows_the_whole_photo(tmp_path):
    sample = blocks("photo", size=(4, 8))
    example = crops([Pool([sample])], tmp_path, resize=True)[0]
    np.testing.assert_array_equal(example.mask[8::16, 4::8], sample.mask()[::24, ::24])
