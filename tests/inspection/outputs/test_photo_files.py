import json
from dataclasses import replace
from pathlib import Path

import ezdxf
import numpy as np
import pytest
from PIL import Image

from cbsnet.data.images import BadFile
from cbsnet.inspection.outputs import places
from cbsnet.inspection.outputs.photo import remove_photo_outputs, stored_result
from cbsnet.inspection.results import read_result
from measure import Scale
from tests.inspection.outputs.scenes import AWKWARD_NAMES, inspect, report, wall

STORED = Path(__file__).parents[2] / "stored/format_1/result.json"


def files(folder):
    return {path.name for path in folder.rglob("*") if path.is_file()}


def test_a_result_comes_back_as_it_was_written(tmp_path):
    facts = {"position": (48.1, -11.5), "taken": "2026-05-31 14:07:00", "corrected": True}
    written = inspect(tmp_path, "桥/a.jpg", *wall([4], [8], spall=60), **facts)
    read = stored_result(tmp_path, "桥/a")
    assert (read.rows, read.shapes) == (written.rows, written.shapes)
    assert replace(read.photo, scale=None) == replace(written.photo, scale=None)
    assert read.photo.scale.to_surface(np.array([[10.0, 20.0]])).tolist() == [[1, 2]]


def test_a_stored_result_of_format_1_still_makes_a_report(tmp_path):
    report(tmp_path, [read_result(STORED)])
    assert "0.40 mm" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "cut off"),
        (lambda text: "", "empty"),
        (lambda text: "[]", "not a whole result"),
        (lambda text: text.replace('"outline"', '"other"'), "'outline' is missing"),
        (lambda text: json.dumps({"format": 2}), "a newer cbsnet wrote it"),
    ],
)
def test_a_damaged_or_newer_result_is_refused(tmp_path, damage, message):
    (tmp_path / "a.json").write_text(damage(STORED.read_text()))
    with pytest.raises(BadFile, match=message):
        read_result(tmp_path / "a.json")


@pytest.mark.parametrize("lost", ["a.dxf", "photo.jpg", "overlay.svg", "2.jpg"])
def test_a_result_that_lost_a_file_is_not_trusted(tmp_path, lost):
    inspect(tmp_path, "a.jpg", *wall([4, 4]))
    next(tmp_path.rglob(lost)).unlink()
    with pytest.raises(BadFile, match=f"{lost}: the file is missing"):
        stored_result(tmp_path, "a")


def test_a_photo_that_is_redone_leaves_nothing_old(tmp_path):
    inspect(tmp_path, "a.jpg", *wall([4, 4]))
    inspect(tmp_path, "a.jpg", *wall([4]), scale=None)
    assert files(tmp_path) == {"a.json", "photo.jpg", "overlay.svg", "1.jpg"}
    remove_photo_outputs(tmp_path, "a")
    assert not files(tmp_path)


def test_a_close_up_shows_its_crack_and_pictures_keep_their_colours(tmp_path):
    photo, mask = wall([6], size=(1000, 3400))
    photo[500:] = (200, 40, 40)
    inspect(tmp_path, "a.jpg", photo, mask)
    overview, close_up = (Image.open(next(tmp_path.rglob(name))) for name in ("photo.jpg", "1.jpg"))
    assert overview.size == (1133, 333)
    assert overview.getpixel((500, 300)) == pytest.approx((200, 40, 40), abs=4)
    assert np.flatnonzero(np.array(close_up)[:, 120, 0] < 100).tolist() == list(range(30, 36))
    assert not overview.getexif()


@pytest.mark.parametrize("size", [(1, 1), (2, 5000), (9, 7)])
def test_tiny_photos_and_defects(tmp_path, size):
    photo, mask = wall(size=size)
    mask[-1, -1], mask[0, 0] = 2, 1
    report(tmp_path, [inspect(tmp_path, "a.jpg", photo, mask)])
    assert not ezdxf.readfile(tmp_path / "dxf/a.dxf").audit().has_errors
    assert "Crack 1" in (tmp_path / "report.html").read_text(encoding="utf-8")


def lines_on(drawing, layer):
    return [np.array(line.get_points("xy")) for line in drawing.query(f'LWPOLYLINE[layer=="{layer}"]')]


@pytest.mark.parametrize("quarter_turns", range(4))
def test_the_map_is_in_mm_with_y_up_however_the_marker_is_turned(tmp_path, quarter_turns):
    turn = np.linalg.matrix_power([[0, -1, 5], [1, 0, 9], [0, 0, 1]], quarter_turns)
    inspect(tmp_path, "a.jpg", *wall([4], spall=100), scale=Scale(turn @ np.diag([0.5, 0.5, 1]), "marker"))
    drawing = ezdxf.readfile(tmp_path / "dxf/a.dxf")
    assert drawing.header["$INSUNITS"] == 4
    audit = drawing.audit()
    assert not audit.errors and not audit.fixes
    (crack,), (spall,), (frame,) = (
        lines_on(drawing, name) for name in ("DEFECT-CRACK", "DEFECT-SPALLING", "PHOTO")
    )
    assert [*frame.min(axis=0), *frame.max(axis=0)] == [0, 0, 200, 150]
    assert [*crack.min(axis=0), *crack.max(axis=0)] == pytest.approx([10, 134, 110, 134], abs=0.3)
    assert [*spall.min(axis=0), *spall.max(axis=0)] == pytest.approx([130, 25, 180, 75], abs=0.5)


def test_the_map_undoes_perspective_and_leaves_out_what_is_past_the_horizon(tmp_path):
    tilted = Scale(np.array([[1, 0, 0], [0, 1, 0], [0, -1 / 110, 1]]), "marker")
    result = inspect(tmp_path, "a.jpg", *wall([4, 4, 4]), scale=tilted)
    lines = lines_on(ezdxf.readfile(tmp_path / "dxf/a.dxf"), "DEFECT-CRACK")
    assert [np.ptp(line[:, 0]) for line in lines] == pytest.approx(
        [200 / (1 - y / 110) for y in (31.5, 81.5)], rel=0.01
    )
    report(tmp_path, [result])
    assert "200 px" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_names_stay_text_in_the_map(tmp_path):
    classes = ("background", 'a/b:"\n0\nEOF', "剥落")
    inspect(tmp_path, AWKWARD_NAMES[3] + "\n0\nEOF\udcff", *wall([4], spall=60), classes=classes, stem="a")
    drawing = ezdxf.readfile(tmp_path / places.map_file("a"))
    assert not drawing.audit().has_errors
    assert lines_on(drawing, "DEFECT-A_B___0_EOF") and lines_on(drawing, "DEFECT-剥落")
    (title,) = drawing.query('TEXT[layer=="PHOTO"]')
    assert title.plain_text() == title.dxf.text
    assert title.dxf.text.endswith("0.1 mm per pixel, as given.")
    assert "\\" not in title.dxf.text
