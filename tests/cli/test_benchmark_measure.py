import numpy as np
from PIL import Image
from pytest import approx
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.studies.measurement.profiles import held_out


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
    result = CliRunner().invoke(app, ["benchmark-measure", *options], catch_exceptions=False)
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in result.output.splitlines()]
    rows = {cells[0]: cells[1:] for cells in lines if cells}
    paper, pixel_count, ours = (float(cell.split()[0]) for cell in rows["Length, %"])
    assert ours < min(paper, pixel_count) / 10
    assert (rows["A (1)"][2:], rows["B (1)"][2:]) == (["0.000", "100.0%"], ["1.000", "0.0%"])
    assert {"Meshes", "30° tilt", "The masks given"} <= rows.keys()


def test_a_held_out_group_has_no_say_in_its_own_fit():
    wrong, _ = held_out(np.ones(2), np.array([0.8, 1.2]), np.ones(2), ["a", "b"])
    assert wrong == approx([0.4, 0.4])
