import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.errors import UserError
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.grades import GRADE_COLUMNS, grade, graded
from cbsnet.inspection.records import COLUMNS, defect_row
from cbsnet.inspection.rules import BUILT_IN, load_rules
from measure import Scale

REINFORCED = load_rules()
TEXT = BUILT_IN["aashto-reinforced"].read_text()


def row(kind, **values):
    return dict.fromkeys(COLUMNS) | {"class": kind, "area_mm2": 1.0} | values


def crack(width, *, widest=None, mm_per_px=0.01, source="photo"):
    sizes = {"sustained_width": width, "p95_width": width, "max_width": widest or width}
    sizes["width_uncertainty"] = 0.4 * mm_per_px + 0.2 * sizes["max_width"]
    units = {"mm": 1, "px": mm_per_px}
    values = {f"{name}_{unit}": mm / per for name, mm in sizes.items() for unit, per in units.items()}
    return row("crack", width_source=source, **values)


def span(found):
    return found.at_best, found.name, found.at_worst


@pytest.mark.parametrize(
    ("rules", "widths"),
    [
        ("aashto-reinforced", {0.3047: "CS1", 0.3048: "CS2", 1.27: "CS2", 1.2701: "CS3", 500: "CS3"}),
        ("aashto-prestressed", {0.1015: "CS1", 0.1016: "CS2", 0.2286: "CS2", 0.2287: "CS3"}),
        ("0.3mm", {3 * 0.1: "Within", 0.3001: "Over"}),
        ("0,15", {0.15: "Within", 0.16: "Over"}),
    ],
)
def test_cracks_at_each_side_of_each_limit(rules, widths):
    assert {width: grade(crack(width), load_rules(rules)).name for width in widths} == widths


@pytest.mark.parametrize("rules", ["aashto-reinforced", "aashto-prestressed"])
def test_spalls_and_rebar(rules):
    rules = load_rules(rules)
    spalls = [grade(row("spalling", diameter_mm=mm), rules).name for mm in (1, 152.4, 152.5, 5000)]
    assert spalls == ["CS2", "CS2", "CS3", "CS3"]
    bar = grade(row("rebar", length_mm=2000, width_source="mask"), rules)
    assert (bar.name, bar.note) == ("CS2", "At least CS2: section loss is not measured.")
    assert "CS4" not in rules.grades


def test_a_width_whose_uncertainty_spans_a_limit_is_borderline():
    assert span(grade(crack(0.25), REINFORCED)) == ("CS1", "CS1", "CS1")  # up to 0.304
    assert span(grade(crack(0.26), REINFORCED)) == ("CS1", "CS1", "CS2")  # up to 0.316
    assert span(grade(crack(1.5), REINFORCED)) == ("CS2", "CS3", "CS3")  # down to 1.196
    assert span(grade(crack(0.8, mm_per_px=1), REINFORCED)) == ("CS1", "CS2", "CS3")
    assert [graded(crack(width), REINFORCED)["borderline"] for width in (0.25, 0.26)] == ["no", "yes"]


def test_a_width_from_the_mask_is_only_an_upper_bound():
    assert span(grade(crack(2, source="mask"), REINFORCED)) == ("CS1", "", "CS3")
    assert span(grade(crack(0.29, source="mask"), REINFORCED)) == ("CS1", "CS1", "CS1")


def photographed(widths_mm):
    """The row of a blurred crack at 0.1 mm per pixel, with one width for each pixel and too wide a mask."""
    widths, scale = np.pad(np.asarray(widths_mm) * 10, 30), Scale.uniform(0.1)
    cover = np.clip(widths / 2 + 0.5 - abs(np.arange(100)[:, None] - 50.3), 0, np.minimum(widths, 1))
    photo = cv2.GaussianBlur(170 * (1 - 0.85 * cover), (0, 0), 0.8)
    photo += np.random.default_rng(0).normal(0, 3, cover.shape)
    mask = cv2.dilate((cover > 0).view(np.uint8), None)
    (finding,) = measure_defects(mask, ("background", "crack"), photo, scale)
    return defect_row("a", finding, scale)


@pytest.mark.parametrize(
    ("widths_mm", "gauged", "grades"),
    [
        ([0.15] * 400, 0.15, ("CS1", "CS1", "CS1")),
        ([0.33] * 400, 0.33, ("CS1", "CS2", "CS2")),
        ([0.7] * 400, 0.7, ("CS2", "CS2", "CS2")),
        ([2] * 400, 2, ("CS3", "CS3", "CS3")),
        (np.linspace(0.05, 1.5, 300), 1.5, ("CS2", "CS3", "CS3")),
        (np.linspace(0.05, 0.36, 1500), 0.36, ("CS1", "CS2", "CS2")),
        ([0.1] * 1500 + [2] * 120 + [0.1] * 1500, 2, ("CS3", "CS3", "CS3")),  # under 5% of its length
    ],
)
def test_a_crack_is_graded_where_it_would_be_gauged(widths_mm, gauged, grades):
    found = photographed(widths_mm)
    assert found["sustained_width_mm"] == pytest.approx(gauged, rel=0.08)
    assert span(grade(found, REINFORCED)) == grades


@pytest.mark.parametrize(("length", "at_worst"), [(400, "CS1"), (80, "CS3")])
def test_a_pore_does_not_set_the_grade_but_is_named(length, at_worst):
    found = grade(photographed([0.1] * length + [1.6] * 18 + [0.1] * length), REINFORCED)
    assert span(found) == ("CS1", "CS1", at_worst)
    assert found.note.startswith("CS3 at its widest place")


def test_grades_never_improve_as_a_crack_widens():
    widths = np.sort(np.random.default_rng(0).lognormal(-1, 1.2, 300))
    spans = [span(grade(crack(width, mm_per_px=0.2), REINFORCED)) for width in widths]
    assert all(list(column) == sorted(column) for column in zip(*spans, strict=True))
    assert all(best <= name <= worst for best, name, worst in spans)


@pytest.mark.parametrize(
    ("defect", "note"),
    [(row("rebar", area_mm2=None), "No scale."), (row("moss"), "The rules do not grade this class.")],
)
def test_what_has_no_grade_says_why(defect, note):
    assert [graded(defect, REINFORCED)[column] for column in GRADE_COLUMNS] == ["", "", "", "", note]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("CS2 = up to", "\tcs2: Up  to")
        .replace("[crack]", "[ Cracks ]")
        .replace("[rules]", "[Rules]"),
        TEXT.replace("0.012 in", "0,012\u00a0inches").replace("6 in", "15.24cm"),
    ],
)
def test_rules_as_people_save_them(tmp_path, saved):
    (tmp_path / "mine.ini").write_bytes(saved.encode())
    rules = load_rules(str(tmp_path / "mine.ini"))
    limits = {
        name: [(each.mm, each.included) for each in rule.limits] for name, rule in rules.classes.items()
    }
    assert limits == {"crack": [(0.3048, False), (1.27, True)], "spalling": [(152.4, True)], "rebar": []}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.05 in", "0.05", r"in \[crack\], a limit reads like"),
        ("0.05 in", "0.05 mm", "each limit must be greater"),
        ("0.05 in", "1,270 mm", "ambiguous"),
        ("0.012 in", "0 in", "above 0"),
        ("CS1 = under", "CS2 = under", "'cs2' in section 'crack' already exists"),
        ("CS1 = under", "CSI = under", "csi is not size, note or one of the grades"),
        ("CS3 = above", "", "must end in one that reads 'above'"),
        ("size = diameter", "size = depth", "size must be one of"),
        ("[rebar]", "[Cracks]", "two sections name the same class"),
        ("[rules]", "[about]", r"needs a section \[rules\]"),
        ("CS1, CS2, CS3", "CS1, CS2, CS3, cs1", "a grade twice"),
        (TEXT, "", r"needs a section \[rules\]"),
    ],
)
def test_a_wrong_rule_file_is_refused_with_its_cause(tmp_path, old, new, message):
    (tmp_path / "mine.ini").write_text(TEXT.replace(old, new))
    with pytest.raises(UserError, match=f"mine.ini: .*{message}"):
        load_rules(str(tmp_path / "mine.ini"))


@pytest.mark.parametrize(("given", "message"), [("ashto", "aashto-prestressed"), ("0mm", "^a limit must be")])
def test_rules_that_do_not_exist(given, message):
    with pytest.raises(UserError, match=message):
        load_rules(given)


def test_the_command_copies_rules_and_spares_a_changed_copy(tmp_path):
    copy = tmp_path / "mine.ini"
    command = ["rules", "aashto-prestressed", "--out", str(copy)]
    assert "CS1 under 0.004 in (0.1016 mm)" in CliRunner().invoke(app, command).output
    copy.write_text(changed := copy.read_text().replace("size = sustained_width", "size = max_width"))
    assert grade(crack(0.05, widest=3), load_rules(str(copy))).name == "CS3"
    assert CliRunner().invoke(app, command).exit_code == 2
    assert copy.read_text() == changed
