import pytest

from cbsnet.data.readers.sources import find_sources
from cbsnet.errors import UserError


@pytest.mark.parametrize(
    "families",
    [
        {"20160222_081031": ["_641_361", "_1_721"], "IMG_2940": ["_1_969"]},
        {"pier": ["_0_0", "_0_256", "_256_0"], "deck": ["_0000_0512", "_0512_0512"]},
        {name: ["_0_0", "_0_1", "_1_0", "_1_1"] for name in ("pier", "deck", "beam")},
        {f"DSC{number}": ["_17_203", "_21_210", "_r1_c2"] for number in range(3)},
        {"wall_12": ["_3", "_9"], "wall_13": ["_3"], "wall_102": ["_5"]},
        {"11125": ["", "-1", "-2"], "IMG_6544": ["-4"], "7Q3A9060": ["-1", "-20"]},
        {
            "a": ["_jpg.rf.0f3a", "_jpg.rf.77be"],
            "10": [".rf.1be1"],
            "b": ["_0_512_png.rf.ab12", "_0_0.rf.cd"],
        },
        {"IMG_0001": ["", " (1)", " - Copy", " - Copy (2)", " copy 2", " - 副本"]},
        {"a": ["", "_aug_3", "_hflip", "_rot90_noise", "-crop-2"]},
        {name: ["_aug0", "_aug1"] for name in "abc"},
        {name: ["", "_1", "_r90", "-gamma 2"] for name in "abc"},
        {name: ["-0-0", "-0-256", "-256-0"] for name in "abc"},
        {name: ["_100_107", "_110_117", "_420_427"] for name in "abc"},
        {name: ["_0_0_512_512", "_410_0_922_512"] for name in "abc"},
    ],
)
def test_crops_and_copies_share_their_source(families):
    expected = {source + ending: source for source, endings in families.items() for ending in endings}
    assert find_sources(expected) == expected


@pytest.mark.parametrize(
    "name",
    [
        "IMG_{:04}",
        "{}",
        "2022_{}",
        "crack-{}",
        "crack ({})",
        "wall_patch_{}",
        "20160222_0810{:02}",
        "IMG_20160222_0810{:02}",
        "DJI_2024_{:04}",
        "DJI_2024_{}",
        "bridge_1_{}",
        "site3_{}",
        "2024-05-{:02}",
        "2024_05_17_10_30_{:02}",
    ],
)
def test_ordinary_names_are_photos_of_their_own(name):
    stems = [name.format(number) for number in range(1, 29)]
    assert find_sources(stems) == {stem: stem for stem in stems}


def test_copies_may_have_a_word_before_their_name():
    expected = {start + name: name for name in "abc" for start in ("", "aug_", "flip_", "Copy of ")}
    assert find_sources(expected) == expected


def test_a_pattern_replaces_the_rules():
    assert find_sources(["B7x1", "B7x2", "c_0_0"], r"^(B\d+)x") == {
        "B7x1": "B7",
        "B7x2": "B7",
        "c_0_0": "c_0_0",
    }


@pytest.mark.parametrize("pattern", ["(", "no group"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(UserError, match="source pattern"):
        find_sources(["a"], pattern)
