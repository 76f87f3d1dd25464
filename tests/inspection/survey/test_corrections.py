"""The loop through Labelme."""

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from cbsnet.data.drawn import drawn_set
from cbsnet.data.readers import open_dataset, reading, stamp
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inspection.cleaning import clean_mask
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.survey.polygons import labelme_shapes
from tests.inspection.survey.surveying import (
    box,
    contents,
    inspect,
    lengths,
    mask,
    relabel,
    rows,
    save,
    wall,
)


@pytest.fixture
def surveyed(model):
    save("photos/a.png", wall(60))
    save("photos/b.png", wall(100))
    inspect("photos")


def is_corrected(stem):
    return json.loads(Path(f"out/results/{stem}.json").read_text())["photo"]["corrected"]


def test_corrections_count_in_full_and_are_never_overwritten(surveyed, model):
    file = relabel("a", box("Spall", 150, 80, 152, 82), box("rust", 10, 90, 29, 99))
    saved = file.read_bytes()
    for fingerprint, options in (("first", ()), ("second", ("--mm-per-px", 1))):
        model.fingerprint = fingerprint
        assert "Corrected: 1." in inspect("photos", *options)
        found = [(row["class"], row["area_px"]) for row in rows() if row["image"] == "a.png"]
        assert found == [("crack", "240"), ("spalling", "9"), ("rust", "200")]
        assert np.bincount(mask("a").ravel())[1:].tolist() == [240, 9, 0, 200]
        assert (is_corrected("a"), is_corrected("b")) == (True, False)
    assert "a.json" in inspect("photos/b.png")
    assert file.read_bytes() == saved
    relabel("a", keep=False)
    inspect("photos")
    assert lengths() == {"b.png": [100]}
    file.unlink()
    inspect("photos")
    assert (lengths()["a.png"], is_corrected("a")) == ([60], False)


def test_bars_do_not_cut_a_spall_into_smaller_ones_with_a_better_grade(surveyed):
    bars = box("rebar", 20, 68, 139, 71), box("rebar", 78, 25, 81, 114), box("rebar", 160, 10, 163, 110)
    relabel("a", box("spalling", 20, 25, 139, 114), *bars, keep=False)
    inspect("photos/a.png", "--mm-per-px", 1.5)
    spall, *rebar = rows()
    assert (spall["grade"], [row["class"] for row in rebar]) == ("CS3", ["rebar", "rebar"])
    assert float(spall["diameter_mm"]) == pytest.approx(1.5 * 150, rel=0.01)
    assert float(spall["area_mm2"]) / 1.5**2 == int(spall["area_px"]) == (mask("a") == 2).sum() == 116 * 86


@pytest.mark.parametrize("crack", [box("crack", 0, 66, 199, 73), box("crack", 79, 0, 81, 119)])
def test_nor_does_a_crack_and_it_makes_the_spall_no_larger(surveyed, crack):
    relabel("a", box("spalling", 20, 25, 139, 114), crack, keep=False)
    inspect("photos/a.png", "--mm-per-px", 1.1)
    _, spall = rows()
    assert (spall["grade"], float(spall["diameter_px"])) == ("CS3", pytest.approx(150, rel=0.01))
    assert int(spall["area_px"]) == (mask("a") == 2).sum()


@pytest.mark.parametrize(("width", "turn"), [(2, 1), (14, 1), (30, 1), (60, 1), (30, 6)])
def test_a_line_strip_gives_a_cracks_width_however_it_gapes(model, width, turn):
    photo, exif = np.full((260, 400, 3), 200, np.uint8), Image.Exif()
    photo[130 - width // 2 : 130 + width // 2, 20:380], exif[ExifTags.Base.Orientation] = 30, turn
    save("photos/a.jpg", photo, exif=exif)
    inspect("photos")
    line = {"label": "crack", "points": [[20, 131], [200, 129], [379, 130]], "shape_type": "linestrip"}
    outside = line | {"points": [[900, 10], [900_000, 10]]}
    relabel("a", line, outside, keep=False, imageHeight=260, imageWidth=400)  # as the photo is stored
    inspect("photos")
    (row,) = rows()
    assert [float(row["sustained_width_px"]), float(row["length_px"])] == pytest.approx(
        [width, 360], rel=0.06
    )


def test_a_photo_that_was_moved_beside_its_labels_is_not_taken_for_a_copy(model):
    for name in ("moved.jpg", "copied.jpg", "gone.heic"):
        save(f"photos/{name}", wall())
    inspect("photos")
    Path("photos/moved.jpg").rename("out/labelme/moved.jpg")
    shutil.copy("photos/copied.jpg", "out/labelme")
    Path("photos/gone.heic").unlink()
    inspect("photos", "--mm-per-px", 1)
    assert set(contents("out/labelme")) == {"moved.jpg", "copied.jpg", "copied.json"}


def test_saving_alone_is_no_correction_but_a_tick_is(surveyed):
    relabel("a")
    relabel("b", flags={"checked": True})
    inspect("photos")
    assert (is_corrected("a"), is_corrected("b"), lengths()) == (False, True, {"a.png": [60], "b.png": [100]})


def test_a_file_that_is_saved_while_the_survey_runs_is_kept(surveyed, model, monkeypatch):
    predict, model.fingerprint = model.predict, "second"
    monkeypatch.setattr(model, "predict", lambda photo: relabel("a", keep=False) and predict(photo))
    inspect("photos/a.png")
    inspect("photos/a.png")
    assert (is_corrected("a"), lengths()) == (True, {})


def test_a_correction_follows_its_photo_and_fits_no_other(surveyed):
    relabel("a", keep=False)
    Path("photos/north").mkdir()
    Path("photos/a.png").rename("photos/north/renamed.png")
    inspect("photos")
    assert (is_corrected("north/renamed"), set(contents("out/labelme"))) == (True, {"a.json", "b.json"})
    save("photos/a.png", wall(150))
    assert "made for another photo" in inspect("photos", status=1)
    error = open_dataset(Path("out/labelme")).problems[0]
    assert (error.file, error.severity, error.cause) == ("a.json", "error", stamp.OTHER_PHOTO)
    assert (is_corrected("north/renamed"), list(lengths())) == (True, ["b.png"])


def test_corrections_outlive_the_rest_of_their_survey(surveyed):
    relabel("a", keep=False)
    shutil.copytree("out/labelme", "elsewhere/labelme")
    inspect("photos", out="elsewhere")
    assert lengths("elsewhere") == {"b.png": [100]}


def test_a_file_begun_by_hand_counts_too(model):
    save("photos/north/a.png", wall())
    line = {"label": "crack", "points": [[20, 32], [69, 32]], "shape_type": "linestrip"}
    point = {"label": "crack", "points": [[5, 5]], "shape_type": "point"}
    Path("out/labelme").mkdir(parents=True)
    document = {"shapes": [line, point], "imagePath": "..\\..\\photos\\north\\a.png"}
    Path("out/labelme/a.json").write_text(json.dumps(document))
    assert "shape 2 ('crack') is a point" in inspect("photos")
    assert (lengths(), model.calls) == ({"north/a.png": [50]}, 0)
    assert float(rows()[0]["mean_width_px"]) == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: os.truncate(file, 100), "cut off"),
        (lambda file: os.truncate(file, reading.MAX_BYTES + 1), "over the limit"),
        (lambda file: file.write_text("[]"), "a.json"),
        (lambda _: relabel("a", {"label": "crack"}), "'points' is missing"),
        (lambda _: relabel("a", keep=False, imageWidth=50), "is 50×120 but the photo is 200×120"),
    ],
)
def test_a_damaged_file_fails_its_photo_and_stays_as_it_is(surveyed, damage, cause):
    damage(file := Path("out/labelme/a.json"))
    before = file.stat().st_mtime_ns
    assert cause in inspect("photos", status=1)
    assert (list(lengths()), file.stat().st_mtime_ns) == (["b.png"], before)
    file.unlink()


def test_training_reads_the_folder_as_it_lies(model):
    photos = {"a.png": wall(60), "north/a.heic": wall(80), "south/a.png": wall(100), "sound.jpg": wall(0)}
    for name, photo in photos.items():
        save(f"test/photos/{name}", photo)
    inspect("test/photos")
    relabel("sound", flags={"checked": True})
    opened = open_dataset(Path("out/labelme"))
    assert (opened.classes, opened.labelled) == (DEFAULT_CLASSES, set(DEFAULT_CLASSES[1:]))
    assert sorted(sample.mask().sum() for sample in opened.samples) == [0, 240, 320, 400]
    for sample in opened.samples:
        assert np.array_equal(sample.mask() > 0, sample.photo()[..., 1] < 100)
        assert sample.part is None
    (problem,) = opened.problems
    assert (problem.severity, problem.cause[-8:]) == ("warning", "3 photos")


def as_labelme_draws(shapes, size):
    image = Image.new("L", size[::-1])
    for shape in shapes:
        number = DEFAULT_CLASSES.index(shape["label"].strip("_"))
        ImageDraw.Draw(image).polygon(list(map(tuple, shape["points"])), outline=number, fill=number)
    return np.asarray(image)


def near(pixels, reach):
    return cv2.dilate(pixels.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def test_polygons_have_few_corners_and_stay_on_their_defects():
    corners = edge_pixels = 0
    for sample in drawn_set(count=10, size=256, seed=3).samples:
        truth = clean_mask(sample.mask(), DEFAULT_CLASSES)
        findings = measure_defects(truth, DEFAULT_CLASSES, whole_spalls=True)
        shapes = list(labelme_shapes(findings, truth))
        drawn = as_labelme_draws(shapes, truth.shape)
        for number, reach in ((1, 2), (2, 4), (3, 4)):
            assert (~near(truth == number, reach) & (drawn == number)).sum() <= 0.01 * (truth == number).sum()
            assert not (~near(drawn == number, reach) & (truth == number)).any()
        corners += sum(len(shape["points"]) for shape in shapes)
        edge_pixels += sum(len(edge) for finding in findings for edge in finding.shape.outline)
    assert 0 < corners < edge_pixels / 8


@pytest.mark.parametrize("thickness", [1, 2, 5])
def test_a_mesh_keeps_its_cells_and_what_lies_in_them(thickness):
    truth = np.zeros((300, 300), np.uint8)
    cv2.circle(truth, (150, 150), 120, 1, thickness)
    cv2.line(truth, (150, 10), (150, 290), 1, thickness)
    cv2.line(truth, (60, 150), (120, 150), 1, 1)
    truth[130:170, 190:230] = 2
    drawn = as_labelme_draws(labelme_shapes(measure_defects(truth, DEFAULT_CLASSES), truth), truth.shape)
    assert np.array_equal(drawn == 2, truth == 2)
    assert not (drawn > 0)[~near(truth > 0, 3)].any()
    assert cv2.connectedComponents((drawn == 1).view(np.uint8))[0] == 3
    assert cv2.connectedComponents((drawn != 1).view(np.uint8), connectivity=4)[0] == 4


def test_a_grid_of_bars_keeps_the_spalling_in_its_cells():
    truth = np.pad(np.full((200, 200), 2, np.uint8), 20)
    truth[70:80, 20:220] = truth[160:170, 20:220] = truth[20:220, 70:80] = truth[20:220, 160:170] = 3
    shapes = labelme_shapes(measure_defects(truth, DEFAULT_CLASSES, whole_spalls=True), truth)
    assert (as_labelme_draws(shapes, truth.shape) == truth).mean() > 0.97
