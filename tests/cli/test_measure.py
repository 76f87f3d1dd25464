import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image
from pytest import approx
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.data.images import read_photo
from cbsnet.data.palette import PALETTE, write_mask
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.studies.measurement import scenes
from measure import find_marker

CRACK = np.pad(np.ones((5, 100), np.uint8), ((20, 65), (10, 30)))
HAIRLINE = np.where(np.arange(90)[:, None] == 22, 30, np.full(CRACK.shape, 200)).astype(np.uint8)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, pixels, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name, **options)


def measure(*arguments, status=0):
    result = CliRunner().invoke(
        app, ["measure", *map(str, arguments), "--out", "out"], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    table = Path("out/defects.csv")
    return list(
        csv.DictReader(table.read_text("utf-8").splitlines())
    ) if table.exists() else None, result.output


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_each_defect_gets_a_row_and_each_mask_a_picture():
    mask = CRACK.copy()
    mask[40:70, 10:50], mask[76:84, 60:120] = 2, 3
    write_mask(Path("masks/墩 1/a.png"), mask)
    (crack, spalling, rebar), _ = measure("masks", "--mm-per-px", 0.5, "--axis", 90)
    assert [crack[column] for column in ("image", "id", "class", "type")] == [
        "墩 1/a.png",
        "1",
        "crack",
        "transverse",
    ]
    assert numbers(crack, "length_px", "length_mm", "mean_width_mm", "area_mm2") == approx(
        [100, 50, 2.5, 125]
    )
    assert numbers(spalling, "id", "area_mm2", "diameter_mm") == approx([2, 300, 25], rel=0.01)
    assert (rebar["class"], rebar["type"], float(rebar["length_mm"])) == ("rebar", "", approx(30))
    colours = {colour for _, colour in Image.open("out/measured/墩 1/a.png").getcolors(2**16)}
    assert colours >= {tuple(colour) for colour in PALETTE[1:4].tolist()}
    shapes = json.loads(Path("out/measured/墩 1/a.json").read_text())
    assert set(shapes[0]["branches"][0]["widths_mm"]) == {2.5}


@pytest.mark.parametrize(
    ("name", "pixels"),
    [("a.png", CRACK), ("a.png", CRACK > 0), ("a.jpg", CRACK * 255), ("a.tif", np.dstack([CRACK * 255] * 3))],
)
def test_any_tools_mask_gives_pixels_and_no_millimetres(name, pixels):
    save(name, pixels)
    (row,), said = measure(name)
    assert (row["class"], row["length_px"], row["max_width_px"], row["length_mm"]) == (
        "crack",
        "100",
        "5",
        "",
    )
    assert "in pixels" in said


def test_the_photo_gives_the_width_even_if_it_lies_beside_the_mask():
    save("set/a_mask.png", CRACK * 255)
    save("set/A.bmp", HAIRLINE)
    (row,), _ = measure("set", "--photos", "set", "--points", 0, 0, 30, 40, 5)
    assert (row["width_source"], float(row["mean_width_mm"])) == ("photo", approx(0.1, abs=0.005))


def test_a_mask_drawn_on_the_photo_as_stored_is_turned_with_it():
    exif = Image.Exif()
    exif[274] = 6
    save("photos/a.jpg", HAIRLINE, exif=exif, quality=100)
    save("masks/a.png", CRACK)
    (row,), _ = measure("masks", "--photos", "photos")
    assert numbers(row, "direction_degrees", "mean_width_px") == approx([90, 1], abs=0.1)


def test_a_marker_gives_millimetres_and_a_photo_without_one_stays_in_pixels():
    scene = scenes.tilted_scene(30, np.random.default_rng(0))
    save("masks/a.png", scene.mask), save("photos/a.jpg", scene.photo)
    save("masks/b.png", CRACK * 255), save("photos/b.jpg", HAIRLINE)
    (marked, unmarked), said = measure("masks", "--photos", "photos", "--marker-mm", 100, status=1)
    assert (marked["scale_source"], float(marked["length_mm"])) == ("marker", approx(200, rel=0.01))
    assert unmarked["length_mm"] == ""
    assert "b.png: measured in pixels only" in said


def test_points_from_a_larger_photo_give_no_millimetres():
    save("a.png", CRACK)
    (row,), said = measure("a.png", "--points", 100, 50, 900, 60, 200, status=1)
    assert row["length_mm"] == ""
    assert "not both within its 140×90 px" in said


def test_a_table_comes_before_the_scale_given_for_all():
    save("masks/a.png", CRACK), save("masks/b.png", CRACK)
    Path("scales.csv").write_text("image;mm_per_px\na.jpg;0,2\nlost.jpg;1\n")
    rows, said = measure("masks", "--scales", "scales.csv", "--mm-per-px", 3)
    assert [row["length_mm"] for row in rows] == ["20", "300"]
    assert "lost.jpg" in said
    assert "gives it no scale" in measure("masks", "--scales", "scales.csv", status=1)[1]


def test_bad_inputs_are_named_and_the_rest_are_done():
    for name in ("good", "lonely", "small"):
        save(f"masks/{name}.png", CRACK)
    save("photos/good.png", HAIRLINE), save("photos/small.png", HAIRLINE[:50])
    Path("masks/broken.png").write_bytes(b"not a picture")
    rows, said = measure("masks", "absent.png", "--photos", "photos", status=1)
    assert [row["image"] for row in rows] == ["good.png"]
    for cause in (
        "broken.png: not an image",
        "lonely.png: no photo",
        "140×90 but",
        "absent.png: there is no",
    ):
        assert cause in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "no mask could be measured"),
        (["a.png", "--mm-per-px", "nan"], "above 0"),
        (["a.png", "--mm-per-px", 1, "--marker-mm", 100], "one kind of scale"),
        (["a.png", "--distance-mm", 900], "needs --photos"),
        (["a.png", "--points", 1, 1, 1, 1, 5], "the same"),
        (["out/measured/a.png"], "would be overwritten"),
    ],
)
def test_wrong_usage_writes_nothing(arguments, cause):
    save("a.png", CRACK)
    assert cause in measure(*arguments, status=2)[1]
    assert not Path("out").exists()


def test_names_stay_text_and_apart_and_a_second_run_skips_its_own_pictures():
    for name in ("=1+1.png", "x/a.png", "y/a.png", "y/a.bmp"):
        save(name, CRACK)
    assert [row["image"] for row in measure("x", "y")[0]] == ["x/a.png", "y/a.bmp", "y/a.png"]
    assert len(list(Path("out/measured").rglob("*.png"))) == 3
    assert [row["image"] for row in measure(".")[0]] == ["'=1+1.png", "x/a.png", "y/a.bmp", "y/a.png"]


def test_classes_name_the_values():
    save("a.png", CRACK * 255)
    (row,), _ = measure("a.png", "--classes", "spalling")
    assert (row["class"], row["length_px"], row["area_px"]) == ("spalling", "", "500")


def test_a_folders_name_gives_the_class_as_it_does_in_training():
    save("spalling/a.png", CRACK * 255)
    (row,), _ = measure("spalling")
    assert row["class"] == "spalling"


def test_real_masks_keep_every_pixel(public_data):
    mask = public_data / "cracksight/test/masks/640.png"
    rows, _ = measure(mask, "--photos", public_data / "cracksight/test/images")
    assert sum(int(row["area_px"]) for row in rows) == (np.asarray(Image.open(mask).convert("L")) > 127).sum()


def test_the_command_runs_without_torch():
    save("a.png", CRACK)
    script = "import sys; sys.modules['torch'] = None; from cbsnet.cli.main import app; app()"
    subprocess.run([sys.executable, "-c", script, "measure", "a.png", "--out", "out"], check=True)
    assert Path("out/defects.csv").exists()


def test_the_printed_marker_has_the_size_asked_for():
    assert CliRunner().invoke(app, ["marker", "--out", "sheet.png", "--marker-mm", "60"]).exit_code == 0
    page = read_photo(Path("sheet.png"))
    edges = find_marker(page, 60).to_surface(np.array([[0.0, 1100], [page.shape[1], 1100]]))
    assert np.linalg.norm(edges[1] - edges[0]) == approx(210, rel=0.002)
    assert CliRunner().invoke(app, ["marker", "--marker-mm", "300"]).exit_code == 2


def test_a_surveys_table_is_never_overwritten():
    with SurveyFolder(Path("out")).claimed([]):
        save("out/masks/a.png", CRACK)
        Path("out/defects.csv").write_text("grade\nPoor\n")
    rows, said = measure("out/masks", status=2)
    assert rows == [{"grade": "Poor"}] and "holds a survey" in said
    assert not Path("out/measured").exists()


def test_a_second_run_on_one_folder_is_refused():
    save("a.png", CRACK)
    with FileLock("out/.lock"):
        rows, said = measure("a.png", status=2)
    assert rows is None and "another run is writing" in said
    assert not Path("out/measured").exists()
    assert len(measure("a.png")[0]) == 1
