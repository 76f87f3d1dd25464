"""Photos as users bring them."""

import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from pytest import approx

from cbsnet.inspection.names import unique_stems
from cbsnet.inspection.survey import limits
from measure import marker_cells
from tests.inspection.survey.surveying import contents, inspect, lengths, mask, report, rows, save, wall

pytestmark = pytest.mark.usefixtures("model")


def test_defects_are_measured_graded_and_agree_with_the_mask():
    photo = wall()
    photo[30:34, 60:70], photo[5:8, 5:8], photo[70:100, 100:140] = 200, 30, (220, 40, 40)  # gap, speck, spall
    save("photos/墩 1/a.png", photo)
    inspect("photos", "--mm-per-px", 0.5)
    crack, spall = rows()
    assert (crack["image"], crack["class"], crack["width_source"]) == ("墩 1/a.png", "crack", "photo")
    assert [float(crack["length_mm"]), float(crack["max_width_mm"])] == approx([50, 2], rel=0.1)
    assert (crack["grade"], float(spall["area_mm2"]), spall["grade"]) == ("CS3", 300, "CS2")
    assert np.bincount(mask("墩 1/a").ravel())[1:].tolist() == [int(crack["area_px"]), 1200]
    assert "墩 1/a.png" in report()


def test_every_kind_of_photo_gives_the_same_crack():
    image = Image.fromarray(wall())
    clear = image.convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 80, 200, 120))
    kinds = {
        **dict.fromkeys(("a.JPG", "a.png", "a.tif", "b.webp", "c.heic"), image),
        "grey.jpg": image.convert("L"),
        "cmyk.jpg": image.convert("CMYK"),
        "deep.png": wall()[..., 0].astype(np.uint16) * 257,
        "clear.png": clear,
    }
    for name, pixels in kinds.items():
        save(f"photos/{name}", pixels)
    save("photos/drone.jpg", image, format="MPO", save_all=True, append_images=[image.resize((20, 12))])
    for height, width in ((1, 1), (1, 3000), (5, 2)):
        save(f"photos/tiny{width}.png", np.full((height, width), 200, np.uint8))
    inspect("photos")
    assert lengths() == {name: [100] for name in (*kinds, "drone.jpg")}
    assert (mask("tiny1").shape, mask("a.JPG").shape, mask("a.png").shape) == ((1, 1), (120, 200), (120, 200))
    assert {path.name for path in Path("out/labelme").glob("*.jpg")} == {
        "c.jpg",
        "cmyk.jpg",
        "deep.jpg",
        "clear.jpg",
    }


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_masks_and_labels_are_upright(suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(f"photos/a.{suffix}", np.rot90(wall()), exif=exif)
    inspect("photos")
    assert np.array_equal(mask("a") > 0, wall()[..., 0] < 100)
    labels = json.loads(Path("out/labelme/a.json").read_text())
    with Image.open(Path("out/labelme", labels["imagePath"])) as image:
        assert (
            ImageOps.exif_transpose(image).size == (labels["imageWidth"], labels["imageHeight"]) == (200, 120)
        )


def test_a_memory_cards_clutter_is_no_failure():
    save("card/DCIM/100/IMG_1.JPG", wall())
    save("card/PRIVATE/M4ROOT/THMBNL/C0001T01.JPG", wall())
    for name in ("._IMG_1.JPG", "Thumbs.db", "IMG_1.CR3", "IMG_1.xmp", "MVI_2.MP4"):
        Path("card/DCIM/100", name).write_bytes(b"x")
    assert "MVI_2.MP4" in inspect("card")
    assert list(lengths()) == ["DCIM/100/IMG_1.JPG"]
    inspect(*Path("card/DCIM/100").iterdir())
    assert list(lengths()) == ["IMG_1.JPG"]


def test_bad_files_are_named_with_their_cause_and_the_rest_finish():
    save("photos/good.png", wall())
    save("photos/cut.jpg", np.random.default_rng(0).integers(0, 255, (99, 99), np.uint8))
    os.truncate("photos/cut.jpg", 2000)
    header = b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0)
    good = Path("photos/good.png").read_bytes()
    Path("photos/huge.png").write_bytes(
        good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:]
    )
    for name, content in (("empty.jpg", b""), ("text.jpg", b"hello"), ("alone.NEF", b"x")):
        Path("photos", name).write_bytes(content)
    Path("photos/link.jpg").symlink_to("nowhere")
    Path("notes.txt").write_text("hello")
    said = inspect("photos", "notes.txt", "typo", status=1)
    causes = {
        "cut.jpg": "the image is cut off",
        "huge.png": "30000×30000 is over the limit",
        "empty.jpg": "the file is empty",
        "text.jpg": "not an image",
        "notes.txt": "not an image",
        "alone.NEF": ".nef files are not read",
        "link.jpg": "No such file",
        "typo": "there is no such file",
    }
    for name, cause in causes.items():
        assert f"{name}: {cause}" in said
        assert name in report()
        assert cause in report()
    assert lengths() == {"good.png": [100]}


def test_with_nothing_usable_an_earlier_survey_stays_whole():
    save("photos/a.png", wall())
    inspect("photos")
    before = contents("out")
    Path("bad.jpg").touch()
    assert "no photo could be inspected" in inspect("bad.jpg", status=2)
    assert "found no photos" in inspect("typo", status=2)
    assert contents("out") == before


def test_a_photo_that_the_model_fails_on_or_floods_does_not_stop_the_others(model, monkeypatch):
    save("photos/a.png", wall())
    save("photos/flooded.png", np.zeros((50, 50), np.uint8))
    save("photos/odd.png", wall()[:77])
    predict = model.predict
    monkeypatch.setattr(model, "predict", lambda photo: predict(None if len(photo) == 77 else photo))
    monkeypatch.setattr(limits, "MOST_LINE_PIXELS", 2000)
    said = inspect("photos", status=1)
    assert "odd.png: cbsnet failed on it" in said
    assert "more than can be measured" in said
    assert list(lengths()) == ["a.png"]


def test_namesakes_keep_their_own_results_and_scales():
    for name, length in (("one/a.jpg", 60), ("one/a.png", 80), ("two/a.jpg", 100)):
        save(name, wall(length))
    Path("scales.csv").write_text("image,mm_per_px\none/a.jpg,1\none/a.png,2\ntwo/a.jpg,3\n")
    inspect("one", "two", "one/a.jpg", "--scales", "scales.csv")
    assert lengths() == {"one/a.jpg": [60], "one/a.png": [80], "two/a.jpg": [100]}
    assert [float(row["length_mm"]) for row in rows()] == approx([60, 160, 300], rel=0.02)
    assert set(contents("out/masks")) == {"one/a.jpg.png", "one/a.png.png", "two/a.png"}


def test_awkward_names_are_kept_or_named():
    for name in (os.fsdecode(b"caf\xe9.png"), "=1+1.png", "<b>#%20.png", f"{'x' * 251}.png"):
        save(f"photos/{name}", wall())
    assert "its name is too long" in inspect("photos", "--mm-per-px", 1, status=1)
    assert list(lengths()) == ["<b>#%20.png", "'=1+1.png", "caf?.png"]
    assert "Finished earlier: 3." in inspect("photos", "--mm-per-px", 1, status=1)


def test_stems_differ_on_a_disk_that_ignores_case():
    names = ["A.jpg", "a.jpg", "a.jpg.png", "a.png", "b.jpg"]
    assert unique_stems(names) == ["A.jpg-2", "a.jpg-3", "a.jpg", "a.png", "b"]


@pytest.mark.parametrize(("zoom", "scale"), [(1, "--marker-mm"), (1, "--mm-per-px"), (6, "--marker-mm")])
def test_the_marker_is_no_defect(zoom, scale):
    photo = np.full((240, 400), 200, np.uint8)
    photo[30:34, 20:120] = 30
    photo[100:190, 250:340] = np.kron(marker_cells(), np.ones((15, 15))) * 200
    save("photos/a.png", photo.repeat(zoom, 0).repeat(zoom, 1))
    inspect("photos", scale, 45 if scale == "--marker-mm" else 0.5)
    assert [float(row["length_mm"]) for row in rows()] == approx([50], rel=0.02)
    assert not mask("a")[50 * zoom :].any()


def test_a_photo_without_its_scale_is_measured_in_pixels_and_named():
    save("photos/a.png", wall())
    for _ in range(2):  # also when its result is used again
        assert "a.png: measured in pixels only, as no 4×4" in inspect("photos", "--marker-mm", 100, status=1)
    assert (rows()[0]["length_mm"], lengths()) == ("", {"a.png": [100]})


def test_no_output_has_the_position_unless_it_is_asked_for():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (47.0, 7.0, 24.24), 3: "W", 4: (8.0, 30.0, 0.0)}
    save("photos/a.jpg", wall(), exif=exif)
    save("photos/b.heic", wall(), exif=exif.tobytes())
    inspect("photos", "--gps")
    assert json.loads(Path("out/results/b.json").read_text())["photo"]["position"] == [-47.1234, -8.5]
    assert "47.1234" in report()
    inspect("photos")
    assert not [name for name, content in contents("out").items() if b"47.1234" in content]
    pictures = list(Path("out").rglob("*.jpg"))
    assert Path("out/labelme/b.jpg") in pictures
    assert not any(Image.open(picture).getexif() for picture in pictures)
