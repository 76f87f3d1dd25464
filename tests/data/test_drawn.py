import pickle
from collections import Counter

import cv2
import numpy as np
import pytest
from scipy import ndimage

from cbsnet.data import drawn
from cbsnet.data.drawn import drawn_set
from cbsnet.data.drawn.cracks import Strand, open_crack
from cbsnet.data.drawn.shapes import jagged
from cbsnet.data.drawn.wall import Wall
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.errors import UserError

CRACK, SPALLING, REBAR = 1, 2, 3
EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


@pytest.fixture(scope="module")
def pictures():
    return [(sample.photo(), sample.mask()) for sample in drawn_set(count=100, size=192, seed=1).samples]


@pytest.fixture
def drawings(monkeypatch):
    """Grows by one whenever a scene is drawn."""
    calls, draw = [], drawn.draw_scene
    monkeypatch.setattr(drawn, "draw_scene", lambda *args: calls.append(args) or draw(*args))
    return calls


def ring(region, reach=1):
    return ndimage.binary_dilation(region, EIGHT_NEIGHBOURS, reach) & ~region


def test_the_set_says_what_it_is():
    labelled = drawn_set(count=20)
    assert (labelled.name, labelled.synthetic, labelled.classes) == ("drawn", True, DEFAULT_CLASSES)
    assert labelled.labelled == {"crack", "spalling", "rebar"}
    assert len({s.name for s in labelled.samples}) == len({s.source for s in labelled.samples}) == 20
    assert {(s.size, s.part) for s in labelled.samples} == {((512, 512), None)}


def test_a_sample_is_drawn_only_when_asked_for_and_once_for_photo_and_mask(drawings):
    sample = drawn_set(count=2000, size=64, seed=99).samples[-1]
    assert not drawings
    sample.photo(), sample.mask(), sample.instances()
    assert len(drawings) == 1


def test_a_sample_depends_on_its_seed_and_number_alone():
    few, many, other = (
        drawn_set(count=n, size=96, seed=seed).samples for n, seed in ((8, 3), (50, 3), (8, 4))
    )
    first = [(sample.photo(), sample.mask()) for sample in few]
    for (photo, mask), again in zip(first, pickle.loads(pickle.dumps(many[:8])), strict=True):
        np.testing.assert_array_equal(again.photo(), photo)
        np.testing.assert_array_equal(again.mask(), mask)
    assert len({sample.photo().tobytes() for sample in (*few, *other)}) == 16


def test_changing_what_was_returned_changes_no_later_call():
    sample = next(s for s in drawn_set(count=5, size=64).samples if s.present)
    sample.photo()[:] = 0
    sample.mask()[:] = 0
    assert sample.photo().any() and sample.mask().any()
    assert len(pickle.dumps(sample)) < 500


@pytest.mark.parametrize(("size", "count"), [(64, 150), (65, 80), (127, 60), (512, 12), (1001, 2)])
def test_present_is_exactly_what_the_mask_shows(size, count):
    for sample in drawn_set(count=count, size=size, seed=size).samples:
        photo, mask = sample.photo(), sample.mask()
        assert (photo.shape, mask.shape) == ((size, size, 3), (size, size))
        assert photo.dtype == mask.dtype == np.uint8
        assert set(np.unique(mask).tolist()) - {0} == sample.present


@pytest.mark.parametrize("seed", range(3))
def test_groups_follow_the_papers_table_with_a_tenth_of_sound_walls(seed):
    names = {(): "sound", (CRACK,): "crack", (SPALLING,): "spalling", (SPALLING, REBAR): "rebar"}
    counts = Counter(
        names.get(tuple(sorted(s.present)), "several") for s in drawn_set(count=100, seed=seed).samples
    )
    paper = {"crack": 490, "rebar": 550, "spalling": 350, "several": 660}
    assert counts == pytest.approx(
        {"sound": 10} | {group: 90 * n / 2050 for group, n in paper.items()}, abs=3
    )


def test_sound_walls_have_texture_and_empty_masks():
    sound = [s for s in drawn_set(count=200, size=96).samples if not s.present]
    assert len(sound) > 15
    for sample in sound:
        assert not sample.mask().any()
        assert sample.photo()[..., 1].std() > 2


def test_cracks_are_darker_than_their_surroundings_just_where_the_mask_says(pictures):
    shifts = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
    levels = []
    for photo, mask in pictures:
        if (crack := mask == CRACK).any():
            grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
            around = grey[ring(crack, 3) & (mask == 0)].mean()
            levels.append([grey[np.roll(crack, shift, (0, 1))].mean() / around for shift in shifts])
    in_place, *shifted = np.transpose(levels)
    assert len(in_place) > 40
    assert in_place.max() < 0.95
    assert all(in_place.mean() < moved.mean() - 0.02 for moved in shifted)


def test_rebar_lies_in_spalling_and_is_redder(pictures):
    with_rebar = [(photo, mask) for photo, mask in pictures if (mask == REBAR).any()]
    assert len(with_rebar) > 30
    enclosed = np.array([np.mean(mask[ring(mask == REBAR)] == SPALLING) for _, mask in with_rebar])
    assert np.median(enclosed) == 1
    assert enclosed.min() > 0.5  # a cable may hang in front
    for photo, mask in with_rebar:
        (red, _, blue), (wall_red, _, wall_blue) = photo[mask == REBAR].mean(0), photo[mask == 0].mean(0)
        assert red / blue > wall_red / wall_blue or red < 0.7 * wall_red


@pytest.mark.parametrize("seed", range(10))
def test_a_hairline_is_labelled_as_one_thin_line(seed):
    wall = Wall.blank(np.random.default_rng(seed), 128)
    points = jagged(wall.rng, np.array([[20.0, 40.0], [105.0, 90.0]]), roughness=0.12)
    open_crack(wall, [Strand(points, np.full(len(points), 0.7))])
    crack = wall.mask == CRACK
    assert ndimage.label(crack, EIGHT_NEIGHBOURS)[1] == 1
    assert crack[40, 20] and crack[90, 105]
    assert not ndimage.binary_erosion(crack, EIGHT_NEIGHBOURS).any()


@pytest.mark.parametrize("width", [1, 3, 5, 9])
def test_a_cracks_label_is_as_wide_as_the_crack(width):
    wall = Wall.blank(np.random.default_rng(0), 200)
    points = np.linspace((0, 100), (199, 100), 100)
    open_crack(wall, [Strand(points, np.full(len(points), width))])
    assert np.median((wall.mask == CRACK).sum(axis=0)) == width


@pytest.mark.parametrize(("setting", "value"), [("count", 0), ("size", 63), ("seed", -1)])
def test_an_impossible_setting_is_named(setting, value):
    with pytest.raises(UserError, match=f"{setting} .* not {value}"):
        drawn_set(**{"count": 1, setting: value})
