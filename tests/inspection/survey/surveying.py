"""What the tests of surveys share."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image
from pillow_heif import register_heif_opener
from typer.testing import CliRunner

from cbsnet.cli.main import app
from cbsnet.data.sample import DEFAULT_CLASSES

register_heif_opener()


class DarkIsCracked:
    """Dark pixels are cracks, and red ones spalling."""

    classes, fingerprint, runtime, info = DEFAULT_CLASSES, "first", "arrays", SimpleNamespace(untaught=())

    def __init__(self):
        self.calls = 0

    def predict(self, photo):
        self.calls += 1
        red, green = photo[..., 0], photo[..., 1]
        return np.where(green < 100, np.where(red > 150, 2, 1), 0).astype(np.uint8)


def wall(length=100, row=30):
    """A crack that is 4 px wide and begins in column 20, on a wall of 200 × 120."""
    photo = np.full((120, 200, 3), 200, np.uint8)
    photo[row : row + 4, 20 : 20 + length] = 30
    return photo


def save(name, pixels, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(name, **{"quality": 95} | options if Path(name).suffix != ".tif" else options)


def inspect(*arguments, out="out", status=0):
    """What the command said."""
    result = CliRunner().invoke(app, ["inspect", *map(str, arguments), "--out", out], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rows(out="out"):
    with Path(out, "defects.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def lengths(out="out"):
    """To the nearest 5 px, for each photo that has a defect."""
    found = {}
    for row in rows(out):
        found.setdefault(row["image"], []).append(5 * round(float(row["length_px"] or 0) / 5))
    return found


def mask(stem, out="out"):
    return np.asarray(Image.open(f"{out}/masks/{stem}.png"))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def report(out="out"):
    return Path(out, "report.html").read_text("utf-8")


def relabel(stem, *shapes, keep=True, **changes):
    """Save a label file again as Labelme does, with further shapes."""
    file = Path(f"out/labelme/{stem}.json")
    document = json.loads(file.read_text("utf-8"))
    kept = [shape | {"description": "", "mask": None} for shape in document["shapes"] if keep]
    document |= {"version": "6.3.1", "shapes": [*kept, *shapes], **changes}
    file.write_text(json.dumps(document, ensure_ascii=False, indent=2), "utf-8")
    return file


def box(label, left, top, right, bottom):
    return {"label": label, "points": [[left, top], [right, bottom]], "shape_type": "rectangle"}
