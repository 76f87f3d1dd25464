import errno
import gc
import weakref
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from cbsnet.inspection.outputs.profiles import width_profile
from cbsnet.inspection.rules import load_rules
from measure import Scale
from tests.inspection.outputs.scenes import AWKWARD_NAMES, TENTH, inspect, report, wall


def sheet(out, name):
    header, *rows = openpyxl.load_workbook(out / "defects.xlsx")[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_workbook_lists_defects_worst_first_with_numbers_as_numbers(tmp_path):
    photos = [
        inspect(tmp_path, "a.jpg", *wall([2, 8, 20], faint=[30], spall=100)),
        inspect(tmp_path, "b.jpg", *wall(spall=100), scale=Scale.uniform(2), corrected=True),
    ]
    report(tmp_path, photos, failures=[("c.jpg", "the file is empty")])
    rows = sheet(tmp_path, "Defects")
    assert [(row["image"], row["id"], row["grade"], row["grade_at_worst"]) for row in rows] == [
        ("b.jpg", 1, "CS3", "CS3"),
        ("a.jpg", 3, "CS3", "CS3"),
        ("a.jpg", 5, "CS2", "CS2"),
        ("a.jpg", 2, "CS2", "CS2"),
        ("a.jpg", 4, None, "CS3"),  # the widest mask, of a crack too faint to be seen
        ("a.jpg", 1, "CS1", "CS1"),
    ]
    assert (rows[1]["p95_width_mm"], rows[1]["length_mm"]) == pytest.approx((2, 20), rel=0.02)
    assert [(row["status"], row["defects"], row["cause"]) for row in sheet(tmp_path, "Photos")] == [
        ("failed", None, "the file is empty"),
        ("inspected", 5, None),
        ("corrected", 1, None),
    ]
    defects = openpyxl.load_workbook(tmp_path / "defects.xlsx")["Defects"]
    assert defects.freeze_panes == "B2"
    assert defects.auto_filter.ref == defects.dimensions


def test_without_a_scale_nothing_is_graded_and_faint_cracks_come_last(tmp_path):
    report(tmp_path, [inspect(tmp_path, "a.jpg", *wall([2, 8], faint=[30], spall=60), scale=None)])
    assert [(row["id"], row["grade"]) for row in sheet(tmp_path, "Defects")] == [
        (n, None) for n in (4, 2, 1, 3)
    ]
    assert not (tmp_path / "dxf").exists()
    assert "CS2" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_gap_too_wide_to_be_read_is_not_buried(tmp_path):
    photo, mask = wall([8], size=(700, 1200))
    mask[300:520, 50:1150] = 1
    report(tmp_path, [inspect(tmp_path, "a.jpg", photo, mask)])
    assert [(row["id"], row["grade"]) for row in sheet(tmp_path, "Defects")] == [(2, None), (1, "CS2")]


def test_names_stay_text_in_the_workbook(tmp_path):
    names = [*AWKWARD_NAMES, "{=1+1}", "mailto:a.jpg", "007", "<r><t>a</r>", "bell\a\udcff.jpg"]
    report(tmp_path, [], failures=[(name, "=1+1") for name in names])
    cells = openpyxl.load_workbook(tmp_path / "defects.xlsx")["Photos"]["A"][1:]
    shown = [openpyxl.utils.escape.unescape(cell.value).strip() for cell in cells]
    assert shown == [*names[:-1], r"bell\x07\udcff.jpg"]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize("position", [None, (48.123456, 11.5)])
def test_a_position_is_shown_only_if_it_was_given(tmp_path, position):
    report(tmp_path, [inspect(tmp_path, "a.jpg", *wall(), position=position)])
    assert sheet(tmp_path, "Photos")[0].get("latitude") == (position and position[0])
    assert ("Position" in (tmp_path / "report.html").read_text(encoding="utf-8")) == bool(position)


def test_no_photos_geometry_is_kept(tmp_path):
    class Shape(dict):
        pass

    result, shapes = inspect(tmp_path, "a.jpg", *wall([4])), []

    def results():
        for _ in range(4):
            gc.collect(0)
            assert sum(shape() is not None for shape in shapes) <= 1
            shape = Shape(result.shapes[0])
            shapes.append(weakref.ref(shape))
            yield replace(result, shapes=[shape])

    report(tmp_path, results())
    assert len(sheet(tmp_path, "Defects")) == 4


def test_a_profile_keeps_a_narrow_peak_in_its_place():
    widths = np.full(2001, 0.2)
    widths[500] = 1
    branch = {"points": [(x, 0) for x in range(2001)], "widths_mm": widths}
    profile = width_profile([branch], TENTH, load_rules())
    top = 1.1 * 1.27
    assert profile.widest == pytest.approx((0.25, 1 / top))
    assert np.ravel(profile.limits) == pytest.approx([0.3048, 0.3048 / top, 1.27, 1.27 / top])
    assert profile.path == "M0 99v-14l29 0 1-57 1 57 89 0V99z"


def test_a_full_disk_is_an_os_error_and_spares_the_last_workbook(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    report(tmp_path, [], failures=[("first.jpg", "empty")])
    monkeypatch.setattr("xlsxwriter.workbook.Workbook._store_workbook", no_space)
    with pytest.raises(OSError, match="No space"):
        report(tmp_path, [], failures=[("second.jpg", "empty")])
    assert sheet(tmp_path, "Photos")[0]["image"] == "first.jpg"
    assert {path.name for path in tmp_path.iterdir()} == {"defects.xlsx", "report.html"}
