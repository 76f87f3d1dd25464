import tempfile

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from cbsnet.cli.main import app
from tests.data.label_files import box, painted, save, save_labelled, save_photo, save_text, shape


@pytest.fixture
def bridge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "桥 [1]"
    save_labelled(root, "a", [box("Crack", 5, 10, 8, 50), box("rebar", 20, 0, 22, 10)])
    save_labelled(root, "b", [shape("crack", "line", [[10, 20], [49, 20]])], seed=1)
    return root


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, " ".join(result.output.split())


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_the_report_and_the_masks(bridge, tmp_path):
    before = contents(bridge)
    status, output = check(bridge, "--write-masks", "out")
    assert status == 0
    for fact in ("Format: Labelme", "2 usable", "1 crack 2 240 5.00%", "3 rebar 1 20", "median width 3.0 px"):
        assert fact in output
    with Image.open(tmp_path / "out" / "a.png") as mask:
        assert mask.mode == "P"
        assert np.array_equal(mask, painted((1, 5, 10, 8, 50), (3, 20, 0, 22, 10)))
    assert "桥 [1].png" in output
    with Image.open(tmp_path / "runs" / "check" / "桥 [1].png") as sheet:
        pixels = np.array(sheet)[50:].astype(int)
    assert (pixels[..., 0] - pixels[..., 1:].max(axis=-1) > 150).sum() > 500  # cracks are tinted red
    assert contents(bridge) == before


def test_options_reach_the_readers(bridge, tmp_path):
    options = ["--classes", "rust, crack", "--map", "Exposed Rebar=rust", "--line-width", 5]
    assert check(bridge, *options, "--write-masks", "out", "--sheet", "s.jpg")[0] == 0
    assert np.array(Image.open(tmp_path / "out" / "a.png"))[20, 0] == 1
    assert np.array_equal(Image.open(tmp_path / "out" / "b.png"), painted((2, 18, 10, 23, 50)))
    assert (tmp_path / "s.jpg").exists()


def test_all_problems_are_listed_and_the_rest_is_done(bridge, tmp_path):
    save_text(save_labelled(bridge, "cut", []), '{"shapes": [')
    save_labelled(bridge, "moss", [box("moss\x1b[2J", 0, 0, 5, 5)])
    save_photo(bridge / "bare\x1b[31m.jpg")
    save_labelled(bridge, "late", []).with_suffix(".jpg").unlink()
    photo = save_photo(bridge / "late.bmp")
    photo.write_bytes(photo.read_bytes()[:999])
    status, output = check(bridge, "--classes", "crack,rebar", "--write-masks", "out")
    assert status == 1
    for fact in (
        "cut.json: cut off",
        "moss.json: the label",
        "late.bmp: the image is cut",
        "3 errors, 1 warning",
    ):
        assert fact in output
    assert "\x1b" not in output
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.png", "b.png"]


def test_a_single_photo(bridge):
    status, output = check(bridge / "b.jpg", "--write-masks", bridge / "out")
    assert (status, [path.name for path in (bridge / "out").iterdir()]) == (0, ["b.png"])
    assert "1 usable" in output


def test_a_mask_that_is_all_crack_is_pointed_out(tmp_path):
    for seed, mask in enumerate([painted((255, 0, 0, 2, 60))] * 2 + [255 - painted()]):
        save(save_photo(tmp_path / "set" / f"{seed}.jpg", seed).with_suffix(".png"), mask)
    assert "2.jpg: nearly all of it is marked" in check(tmp_path / "set", "--sheet", tmp_path / "s.png")[1]


def test_run_from_inside_the_set_it_writes_nothing_there(bridge, tmp_path, monkeypatch):
    monkeypatch.chdir(bridge)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = contents(bridge)
    assert check(".")[0] == 0
    assert contents(bridge) == before
    assert len(list(tmp_path.glob("cbsnet-check-*/*.png"))) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "no file or folder"),
        (["{}", "--write-masks", "{}"], "among the data set's files"),
        (["{}/a.jpg", "--write-masks", "{}"], "among the data set's files"),
        (["{}", "--sheet", "{}/a.jpg"], "among the data set's files"),
        (["{}/a.jpg", "--sheet", "{}/a.jpg"], "among the data set's files"),
        (["{}", "--sheet", "notes.txt"], "ends in .png"),
        (["{}", "--map", "crack"], "LABEL=CLASS"),
        (["{}", "--classes", "spalling"], "b.json: the label 'crack' is not among the classes"),
        (["{}", "--line-width", "0"], "line width"),
    ],
)
def test_wrong_usage_changes_nothing(bridge, arguments, cause):
    before = contents(bridge)
    status, output = check(*(argument.format(bridge) for argument in arguments))
    assert (status, contents(bridge)) == (2, before)
    assert cause in output
