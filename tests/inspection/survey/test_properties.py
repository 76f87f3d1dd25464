"""Seeded properties of whole surveys."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from cbsnet.data.drawn import drawn_set
from cbsnet.data.readers import open_dataset
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.inspection.cleaning import clean_mask
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.records import defect_row
from measure import Scale
from tests.data.label_files import damaged
from tests.inspection.survey.surveying import box, inspect, mask, relabel, rows, save, wall

SIZES = ("length", "mean_width", "max_width", "p95_width", "sustained_width", "diameter")
SCENES = drawn_set(count=8, size=192, seed=5).samples


def sizes(classes, photo, unit="px", k=1):
    """A row for each defect, in an order that no turn changes."""
    found = measure_defects(classes, DEFAULT_CLASSES, photo, Scale.uniform(k), whole_spalls=True)
    columns = [*(f"{size}_{unit}" for size in SIZES), "area_px" if unit == "px" else "area_mm2"]
    table = [[defect_row("", each, None)[column] or 0 for column in columns] for each in found]
    return np.array(sorted(table, key=lambda row: (row[-1], row))).reshape(-1, len(columns))


@pytest.mark.parametrize("scene", SCENES)
def test_sizes_from_the_photo_do_not_change_under_shifts_flips_and_quarter_turns(scene):
    def placed(pixels, before, mode):
        return np.pad(pixels, [(before, 80 - before)] * 2 + [(0, 0)] * (pixels.ndim - 2), mode)

    cleaned = clean_mask(scene.mask(), DEFAULT_CLASSES)
    classes, photo = placed(cleaned, 40, "constant"), placed(scene.photo(), 40, "edge")
    expected = approx(sizes(classes, photo), rel=0.02, abs=0.1)
    assert sizes(placed(cleaned, 33, "constant"), placed(scene.photo(), 33, "edge")) == expected
    for move in (np.fliplr, np.flipud, np.rot90):
        assert sizes(np.ascontiguousarray(move(classes)), np.ascontiguousarray(move(photo))) == expected


@pytest.mark.parametrize("seed", range(len(SCENES)))
def test_sizes_scale_with_k(seed):
    scene, k = SCENES[seed], np.random.default_rng(seed).lognormal(-1, 2)
    in_px = sizes(scene.mask(), scene.photo())
    assert sizes(scene.mask(), scene.photo(), "mm", k) == approx(in_px * [*[k] * len(SIZES), k * k])


def test_rows_masks_and_labels_agree_before_and_after_a_round_through_labelme(model, monkeypatch):
    truths = {scene.photo().tobytes(): scene.mask() for scene in SCENES}
    monkeypatch.setattr(model, "predict", lambda photo: truths[photo.tobytes()].copy())
    for number, scene in enumerate(SCENES):
        save(f"photos/{number}.png", scene.photo())

    def checked_masks():
        inspect("photos")
        masks, areas = [mask(number) for number in range(len(SCENES))], np.zeros((len(SCENES), 4), int)
        for row in rows():
            areas[int(Path(row["image"]).stem), DEFAULT_CLASSES.index(row["class"])] += int(row["area_px"])
        assert areas[:, 1:].tolist() == [
            np.bincount(each.ravel(), minlength=4)[1:].tolist() for each in masks
        ]
        assert areas[:, 1:].any(axis=0).all()
        return np.array(masks)

    predicted = checked_masks()
    for number in range(len(SCENES)):
        relabel(number, flags={"checked": True})
    corrected = checked_masks()
    assert np.array_equal(corrected, [sample.mask() for sample in open_dataset(Path("out/labelme")).samples])
    assert (corrected == predicted)[(corrected > 0) | (predicted > 0)].mean() > 0.8


def test_a_damaged_correction_is_used_or_named_but_never_changed(model):
    line = {"label": "crack", "points": [[20, 32], [69, 32]], "shape_type": "linestrip"}
    for number in range(60):
        save(f"photos/{number}.png", wall())
    inspect("photos")
    rng, written = np.random.default_rng(1), {}
    for number in range(60):
        file = relabel(number, line, box("spalling", 100, 60, 150, 90))
        written[file] = damaged(json.loads(file.read_text()), rng)
        file.write_bytes(written[file])
    said = inspect("photos", status=1)
    assert "bug" not in said
    assert all(file.read_bytes() == content for file, content in written.items())
    for file in written:
        assert Path("out/results", file.name).exists() != (f"\n{file.stem}.png: {file.name}: " in said)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic", "bmp", "gif"])
def test_a_cut_off_photo_is_named_or_whole(model, suffix):
    save(whole := f"photos/whole.{suffix}", wall())
    content = Path(whole).read_bytes()
    for length in (*np.random.default_rng(2).integers(len(content), size=8), 20, 60):
        Path(f"photos/{length}.{suffix}").write_bytes(content[:length])
    assert "bug" not in inspect("photos", status=1)
    assert len({(row["area_px"], row["length_px"]) for row in rows()}) == 1
