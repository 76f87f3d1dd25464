import pytest

from cbsnet.data.classes import class_key, number_classes
from cbsnet.errors import UserError


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("crack", ["Crack", " CRACKS ", "ACrack", "裂缝"]),
        ("spalling", ["spall", "Spalling", "剥落"]),
        ("rebar", ["exposed rebar", "ExposedRebars", "exposed_rebar", "Exposed-Rebar", "露筋"]),
        ("background", ["_background_", "__background__"]),
        ("liningfallingoff", ["lining falling off", "Lining_Falling_Off"]),
    ],
)
def test_spellings_share_a_key(name, spellings):
    assert {class_key(spelling) for spelling in spellings} == {name}


def test_further_labels_follow_the_default_classes_in_a_stable_order():
    numbering = number_classes(["Wet spot", "露筋", "rust", "wet_spot", "__ignore__"], None, {})
    assert numbering.classes[:5] == ("background", "crack", "spalling", "rebar", "rust")
    assert numbering.numbers == {"露筋": 3, "rust": 4, "Wet spot": 5, "wet_spot": 5, "__ignore__": 255}


def test_classes_end_at_the_highest_one_found():
    assert number_classes(["Crack"], None, {}).classes == ("background", "crack")
    assert number_classes(["spall"], None, {}).classes == ("background", "crack", "spalling")


def test_given_classes_keep_their_order_and_leave_other_labels_unnumbered():
    numbering = number_classes(["crack", "Rust", "moss"], ["rust", "Exposed Rebar", "裂缝"], {})
    assert numbering.classes == ("background", "rust", "rebar", "crack")
    assert numbering.numbers == {"Rust": 1, "crack": 3}


def test_a_star_maps_only_labels_that_are_no_class():
    numbering = number_classes(["crack", "moss", "fissure"], None, {"*": "ignore", "fissure": "Crack"})
    assert numbering.numbers == {"crack": 1, "fissure": 1, "moss": 255}


@pytest.mark.parametrize(
    "classes", [[], ["crack", ""], ["crack", "裂缝"], ["crack", "background"], ["ignore"]]
)
def test_unusable_class_lists_are_refused(classes):
    with pytest.raises(UserError, match="classes"):
        number_classes([], classes, {})


def test_a_numbered_label_is_its_class_unless_it_is_named():
    labels = ["crack-1", "Crack2", "spall_3", "crack 9", "moss1"]
    numbers = number_classes(labels, None, {"crack9": "ignore"}).numbers
    assert [numbers[label] for label in labels] == [1, 1, 2, 255, 4]
    assert number_classes(labels, ["crack", "crack2"], {}).numbers["Crack2"] == 2
