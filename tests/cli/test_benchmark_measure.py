import numpy as np
import pytest
from PIL import Image
from pytest import approx
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.studies.measurement.profiles import held_out


def benchmark(out, *options, status=0):
    """The tables' rows by their first cells, and all that was said."""
    result = CliRunner().invoke(
        app, ["benchmark-measure", *map(str, (*options, "--out", out))], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    tables = "".join(path.read_text("utf-8") for path in out.glob("*.md"))
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in tables.splitlines()]
    return {cells[0]: cells[1:] for cells in lines if cells}, result.output


@pytest.fixture
def gauged(tmp_path):
    """Compares readings with two cracks of 100 and 50 px, 1 px wide in the photo and 5 px in the mask."""
    mask, photo = np.zeros((150, 140), bool), np.full((150, 140), 200, np.uint8)
    mask[20:25, 10:110] = mask[120:125, 10:60] = True
    photo[[22, 122]] = 30
    for folder, pixels in (("masks", mask), ("photos", photo)):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "a.png")

    def compare(text, *options, status=0):
        (tmp_path / "gauges.csv").write_text(text, encoding="utf-8-sig")
        files = "--gauges", tmp_path / "gauges.csv", "--masks", tmp_path / "masks"
        return benchmark(tmp_path / "out", *files, "--photos", tmp_path / "photos", *options, status=status)

    return compare


def test_the_tables_compare_the_three_methods(tmp_path):
    levels = " ".join(["200"] * 15 + ["30"] + ["200"] * 15)  # 85% darker over one pixel
    (tmp_path / "profiles.csv").write_text(
        f"site,width_mm,width_px,grey_levels\nA,0.1,1,{levels}\nB,0.2,2,{levels}\n"
    )
    Image.fromarray(np.eye(50, dtype=bool)).save(tmp_path / "mask.png")
    options = [
        "--count",
        "3",
        "--crowd",
        "10",
        "--profiles",
        f"{tmp_path}/profiles.csv",
        "--masks",
        str(tmp_path),
    ]
    rows, _ = benchmark(tmp_path / "out", *options)
    paper, pixel_count, ours = (float(cell.split()[0]) for cell in rows["Length, %"])
    assert ours < min(paper, pixel_count) / 10
    assert (rows["A (1)"][2:], rows["B (1)"][2:]) == (["0.000", "100.0%"], ["1.000", "0.0%"])
    assert {"Meshes", "30° tilt", "The masks given"} <= rows.keys()
    paper, _, ours = map(float, rows["Worst error"][5:])
    assert ours < 0.03 < 0.1 < paper


def test_gauge_readings_give_each_methods_errors_in_millimetres(gauged):
    text = "Pier 2\nPhoto;Length (mm);Crack width (mm);x;y;mm/px\nA.JPG;31;0,25\na;5,5;;30;118;0,1\n"
    rows, said = gauged(text, "--mm-per-px", 0.2)
    whole, short = rows["a.png"], rows["a.png at 30, 118"]
    assert (whole[0], whole[3], whole[4], whole[7]) == ("31.000", "-1.000", "0.250", "-0.050")
    assert [float(cell) for cell in whole[5:7]] == approx([0.75, 0.75], abs=0.08)  # the mask's 1 mm
    assert (short[3], short[4:]) == ("-0.500", ["–"] * 4)
    assert (rows["Mean error"][3], rows["Worst error"][3]) == ("0.750", "1.000")
    assert "The paper's own worst errors" in said


def test_readings_that_cannot_be_compared_are_named_and_the_rest_are_done(gauged):
    rows, said = gauged("image,max_width_mm,mm_per_px,x,y\na,0.2,0.2\nb,1,1\na,1\na,1,1,900,9\n", status=1)
    assert rows["Worst error"][3] == "0.000"
    for cause in ("line 3, b: no mask", "line 4, a: no scale", "line 5, a: its mask has no crack within"):
        assert cause in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,width_mm\na,0\n", "line 2: a reading is a number above 0"),
        ("image,width_mm\na,<0.1\n", "line 2: mean_width_mm must be a number"),
        ("image,width_mm,x\na,1,5\n", "both x and y"),
        ("image,width_mm\n", "no reading in"),
    ],
)
def test_a_doubtful_table_of_readings_names_the_cause(gauged, text, cause):
    assert cause in gauged(text, status=2)[1]


def test_a_held_out_group_has_no_say_in_its_own_fit():
    wrong, _ = held_out(np.ones(2), np.array([0.8, 1.2]), np.ones(2), ["a", "b"])
    assert wrong == approx([0.4, 0.4])
