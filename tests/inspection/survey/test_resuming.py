"""The output folder: what is used again, what is not, and what is never touched."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from cbsnet.inspection.survey import inspector, keys
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.inspection.survey.overlap import PixelBudget, overlapped
from tests.inspection.survey.surveying import contents, inspect, lengths, report, rows, save, wall

ALL = {"a.png": [60], "b.png": [80], "c.png": [100]}
ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def photos(model):
    for name, (length,) in ALL.items():
        save(f"photos/{name}", wall(length))


def test_only_what_has_changed_is_done_again(model, monkeypatch):
    def calls(*options, reused):
        model.calls = 0
        assert (f"Finished earlier: {reused}." if reused else "inspected: 3.\n") in inspect(
            "photos", *options
        )
        return model.calls

    assert calls(reused=0) == 3
    assert calls(reused=3) == 0
    assert calls("--mm-per-px", 0.1, reused=0) == 0
    assert (float(rows()[0]["length_mm"]), rows()[0]["grade"]) == (pytest.approx(6, 0.02), "CS2")
    assert calls("--mm-per-px", 0.1, "--rules", "aashto-prestressed", reused=3) == 0
    assert rows()[0]["grade"] == "CS3"
    assert calls("--axis", 90, reused=0) == 0
    assert (rows()[0]["length_mm"], rows()[0]["type"]) == ("", "transverse")
    calls(reused=0)

    before = Path("photos/a.png").stat()
    save("photos/a.png", wall(150))
    os.utime("photos/a.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert calls(reused=2) == 1
    assert lengths()["a.png"] == [150]
    model.fingerprint = "second"
    assert calls(reused=0) == 3
    monkeypatch.setattr(keys, "VERSION", "another")
    assert calls(reused=0) == 3


def test_lost_and_damaged_files_are_made_again(model):
    inspect("photos")
    before = contents("out")
    Path("out/masks/a.png").unlink()
    Path("out/labelme/b.json").unlink()
    for file in (Path("out/results/c.json"), *Path("out/.survey/predictions").iterdir()):
        os.truncate(file, file.stat().st_size // 2)
    inspect("photos")
    after = contents("out")
    for name in ("masks/a.png", "labelme/b.json", "results/c.json", "defects.csv"):
        assert after[name] == before[name]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("results/a.json", lambda content: content.replace(b'"area_px":240', b'"area_px":24')),
        ("results/a.json", lambda content: content.replace(b'"area_px":240', b'"area_px":"large"')),
        ("masks/a.png", lambda _: Path("out/masks/b.png").read_bytes()),
        ("masks/a.png", lambda content: content[:50]),
    ],
)
def test_a_result_or_mask_that_was_changed_is_not_trusted(name, change):
    inspect("photos")
    before = contents("out")
    Path("out", name).write_bytes(change(before[name]))
    assert "Finished earlier: 2." in inspect("photos")
    assert [contents("out")[each] for each in (name, "defects.csv")] == [before[name], before["defects.csv"]]


def test_photos_that_are_gone_or_broken_leave_no_trace_but_other_files_stay(model):
    inspect("photos", "--mm-per-px", 1)
    Path("out/masks/mine.png").write_text("mine")
    Path("photos/a.png").rename("a.png")
    os.truncate("photos/b.png", 0)
    inspect("photos", "--mm-per-px", 1, status=1)
    assert lengths() == {"c.png": [100]}
    assert "a.png" not in report()
    assert {Path(name).stem for name in contents("out")}.isdisjoint("ab")
    assert len(list(Path("out/report_files").glob("*/"))) == 1
    assert Path("out/masks/mine.png").exists()
    inspect("a.png")
    assert (lengths(), model.calls) == ({"a.png": [60]}, 3)


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space left on device"), 2)]
)
def test_a_survey_that_was_stopped_shows_no_old_report_and_carries_on(fault, status, model, monkeypatch):
    inspect("photos", "--mm-per-px", 1)
    write_mask = inspector.write_mask

    def failing(path, mask):
        if path.stem == "b":
            raise fault
        write_mask(path, mask)

    with monkeypatch.context() as patch:
        patch.setattr(inspector, "write_mask", failing)
        inspect("photos", "--mm-per-px", 2, status=status)
    assert not {"report.html", "defects.csv"} & set(contents("out"))
    inspect("photos", "--mm-per-px", 2)
    assert [float(row["length_mm"]) for row in rows()] == pytest.approx([120, 160, 200], rel=0.02)
    assert model.calls == 3


def test_a_killed_survey_carries_on(model):
    """It dies while its second result is still a partial file. Its imports must not include torch."""
    script = """
import os, signal, sys, pathlib, cbsnet
from cbsnet.inspection import cleaning
from cbsnet.inspection.survey import overlap
from tests.inspection.survey.surveying import DarkIsCracked, inspect
cleaning.SHORTEST_CRACK = 40
cbsnet.load, replace, overlap._PHOTOS_AT_ONCE = lambda path: DarkIsCracked(), pathlib.Path.replace, 1
def dying(self, target):
    if target.as_posix().endswith("results/b.json") and "torch" not in sys.modules:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(self, target)
pathlib.Path.replace = dying
inspect("photos")
"""
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert done.returncode == -signal.SIGKILL
    assert list(Path("out").rglob(".partial-*"))
    assert "Finished earlier: 1." in inspect("photos")
    assert (lengths(), model.calls) == (ALL, 1)
    assert not list(Path("out").rglob(".partial-*"))


def test_a_second_survey_of_one_folder_is_refused():
    with SurveyFolder(Path("out")).claimed([]):
        assert "another survey is writing" in inspect("photos", status=2)
    inspect("photos")


@pytest.mark.parametrize("out", ["photos", "photos/report", "."])
def test_outputs_are_never_read_as_photos_and_inputs_never_change(out):
    before = contents("photos")
    inspect("photos", out="photos/earlier")
    shutil.copytree("photos/earlier", "photos/mailed", ignore=shutil.ignore_patterns(".*"))
    for _ in range(2):
        inspect("photos", out=out)
        assert lengths(out) == ALL
    assert before.items() <= contents("photos").items()


@pytest.mark.parametrize("theirs", ["masks/a.png", "defects.csv", "results/x/y.doc", "labelme/a.jpg"])
def test_a_folder_with_the_users_own_files_under_our_names_is_refused(theirs):
    Path("out", theirs).parent.mkdir(parents=True)
    Path("out", theirs).write_text("mine")
    assert "choose another --out" in inspect("photos", status=2)
    assert contents("out") == {theirs: b"mine"}


def test_inputs_that_lie_among_the_outputs_are_refused():
    inspect("photos")
    Path("photos/link.png").symlink_to("../out/masks/a.png")
    before = contents("out")
    for given in ("out/masks", "photos"):
        assert "lies where the survey writes" in inspect(given, status=2)
    assert contents("out") == before


def test_a_newer_surveys_folder_is_refused():
    inspect("photos")
    Path("out/.survey/survey.json").write_text('{"format": 99}')
    assert "a newer cbsnet" in inspect("photos", status=2)


def test_photos_overlap_only_as_far_as_their_pixels_allow():
    budget, held, seen, pair = PixelBudget(100), [], [], threading.Barrier(2, timeout=30)

    def work(pixels):
        with budget.holding(pixels):
            held.append(pixels)
            if pixels == 45:
                pair.wait()
            seen.append(tuple(held))
            held.remove(pixels)

    with overlapped(work, [45, 45, 120, 60, 60, 120, 60], lambda: None) as outcomes:
        assert len(list(outcomes)) == 7
    assert (45, 45) in seen
    assert all(len(together) == 1 or sum(together) <= 100 for together in seen)
