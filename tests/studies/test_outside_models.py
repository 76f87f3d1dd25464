import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools import mask as coco_masks
from rich.progress import Progress
from sklearn.metrics import jaccard_score

from cbsnet.cli.compare import compare
from cbsnet.data.examples import read_example
from cbsnet.data.readers import open_dataset
from cbsnet.data.sample import DEFAULT_CLASSES
from cbsnet.errors import UserError
from cbsnet.inference.instances import class_mask
from cbsnet.studies.comparison.export import export_photos
from cbsnet.studies.comparison.outside import open_predictions
from cbsnet.studies.comparison.photo_sets import NoisySample, PhotoSet
from tests.helpers import array_sample, write_drawn_folder

TRUTH = np.zeros((24, 32), np.uint8)
TRUTH[4:7, 2:30], TRUTH[12:20, 8:16] = 1, 2
SAMPLES = [array_sample("007", TRUTH), array_sample("north/桥.v2", TRUTH[::-1].copy())]
PHOTOS = PhotoSet("test", "2 test photos", SAMPLES, synthetic=False, key="")


def result(image, category, mask, score=0.9):
    runs = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    runs["counts"] = runs["counts"].decode()
    return {"image_id": image, "category_id": category, "segmentation": runs, "score": score}


def results(ids=(7, "north__桥.v2"), categories=(1, 2)):
    return [
        result(image, category, sample.mask() == number)
        for image, sample in zip(ids, SAMPLES, strict=True)
        for number, category in enumerate(categories, start=1)
    ]


def document(files=("images/007.png", "桥.v2.JPG")):
    return {
        "images": [{"id": n, "file_name": file} for n, file in zip((9, 7), files, strict=True)],
        "categories": [{"id": 5, "name": "Cracks"}, {"id": 1, "name": "spall"}],
        "annotations": results((9, 7), (5, 1)),
    }


def predicted(path, content=None):
    if content is not None:
        path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8-sig")
    predict = open_predictions(path, PHOTOS, DEFAULT_CLASSES, threshold=0.25)
    found = [predict(read_example(sample)) for sample in SAMPLES]
    return found if path.is_dir() else [class_mask(each.detections, TRUTH.shape) for each in found]


@pytest.mark.parametrize(
    "content",
    [
        results(),
        results(categories=(0, 1)),
        results(categories=(1.0, 2.0)),
        [*results(("007", "桥.v2")), result("a_training_photo", 1, TRUTH > 0)],
        [each | {"image_id": 1, "file_name": f"{each['image_id']}.png"} for each in results()],
        document(),
    ],
)
def test_coco_json_is_read_however_it_names_photos_and_classes(content, tmp_path):
    np.testing.assert_array_equal(predicted(tmp_path / "p.json", content), [s.mask() for s in SAMPLES])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (results((7, 8)), "image_id 8 names none of the 2 test photos, such as 007"),
        (results(("a", "b")), "image_id a names none"),
        (results(categories=(1, 4)), "category 4 is none of the classes, which are 1 crack"),
        ([result(7, 1, TRUTH.T > 0)], "its mask is 24×32 but its image is 32×24"),
        ([{"image_id": 7, "category_id": 1, "bbox": [0, 0, 4, 4], "score": 1}], "a box without an outline"),
        (document(("007.png", "other.png")), "lacks 1 of the 2 test photos, such as north/桥.v2"),
        (document(("train/007.png", "test/007.png")), "both train/007.png and test/007.png stand for"),
        ({"results": []}, "'annotations' is missing"),
    ],
)
def test_coco_json_that_would_mislead_is_refused(content, message, tmp_path):
    with pytest.raises(UserError, match=message):
        predicted(tmp_path / "p.json", content)


def test_results_for_all_training_photos_serve_where_only_some_are_scored(tmp_path):
    (file := tmp_path / "p.json").write_text(json.dumps([*results(), result(8, 1, TRUTH > 0)]))
    some = replace(PHOTOS, passed_over=[array_sample("008", TRUTH)])
    found = open_predictions(file, some, DEFAULT_CLASSES, threshold=0.25)(read_example(SAMPLES[0]))
    np.testing.assert_array_equal(class_mask(found.detections, TRUTH.shape), TRUTH)


def test_masks_must_cover_every_photo_once_at_its_size(tmp_path):
    Image.fromarray(TRUTH == 1).save(tmp_path / "007_mask.png")
    with pytest.raises(UserError, match="lacks 1 of the 2 test photos"):
        predicted(tmp_path)
    Image.fromarray(TRUTH.T == 1).save(tmp_path / "桥.v2.png")
    with pytest.raises(UserError, match="the mask is 24×32, but the upright photo is 32×24"):
        predicted(tmp_path)
    Image.fromarray(TRUTH == 3).save(tmp_path / "桥.v2.png")
    np.testing.assert_array_equal(predicted(tmp_path), [TRUTH == 1, 0 * TRUTH])
    Image.fromarray(TRUTH == 1).save(tmp_path / "007.png")
    with pytest.raises(UserError, match=r"both 007.png and 007_mask.png stand for the photo 007"):
        predicted(tmp_path)


def test_exported_labels_keep_the_cells_of_a_mesh_open(tmp_path):
    mesh = np.zeros((60, 80), np.uint8)
    mesh[10:53, 10:73] = 1
    mesh[13:50, 13:40] = mesh[13:50, 43:70] = 0
    export_photos(tmp_path, {"test": [array_sample("a", mesh)]}, DEFAULT_CLASSES, Progress(disable=True))
    (sample,) = open_dataset(tmp_path, classes=DEFAULT_CLASSES[1:]).samples
    assert jaccard_score(mesh.ravel(), sample.mask().ravel()) > 0.97


def test_noise_is_seeded_by_the_photo_and_spares_the_labels():
    grey = np.full((24, 32, 3), 128, np.uint8)
    a, again, b = (NoisySample.of(array_sample(name, TRUTH, grey)) for name in "aab")
    np.testing.assert_array_equal(a.photo(), again.photo())
    np.testing.assert_array_equal(a.mask(), TRUTH)
    assert (a.photo() != b.photo()).mean() > 0.9
    assert np.std(a.photo()[..., 0] - a.photo()[..., 1].astype(float)) == pytest.approx(18, abs=2)  # √2 σ


def test_an_outside_model_joins_a_study_through_the_exported_photos(tmp_path):
    data, out, masks = write_drawn_folder(tmp_path / "data", count=20), tmp_path / "out", tmp_path / "masks"
    study = ["study=crack_models", "budget=cpu", "data=folder", f"data.root={data}", "data.test=0.4"]
    compare([*study, "rows=yolo", f"run_dir={out}", "export=true"])
    split = json.loads((out / "split.json").read_text())
    for part, source in (("train", "train"), ("val", "val"), ("test", "test"), ("noisy", "test")):
        assert sorted(path.stem for path in (out / "photos/images" / part).iterdir()) == [*split[source]]
    assert yaml.safe_load((out / "photos/noisy.yaml").read_bytes())["test"] == "images/noisy"

    tested = [sample for sample in open_dataset(data).samples if sample.name in split["test"]]
    perfect, truth = [], np.array([sample.mask() for sample in tested])
    for sample in tested:
        perfect.append(result(sample.name, 1, sample.mask() == 0, score=0.1))  # too unsure to count
        for instance in sample.instances():
            mask = np.zeros(sample.size, bool)
            mask[instance.box] = instance.pixels
            perfect.append(result(sample.name, instance.class_id, mask))
    (tmp_path / "p.json").write_text(json.dumps(perfect))
    masks.mkdir()

    def scores(shifted):
        for sample, mask in zip(tested, shifted, strict=True):
            Image.fromarray(mask).save(masks / f"{sample.name}.png")
        given = [f"row.yolo.predictions={tmp_path / 'p.json'}", f"row.mine.predictions={masks}"]
        compare([*study, "rows=yolo,mine", f"run_dir={out}", *given])
        return list(csv.DictReader((out / "table.csv").read_text(encoding="utf-8").splitlines()))

    for row in scores(truth):
        assert [float(row[name]) for name in ("mIoU", "AP", "Specificity")] == [100, 100, 100]
        assert row["ms a photo"] == ""
    shifted = np.roll(truth, (1, 1), axis=(1, 2))
    expected = jaccard_score(truth.ravel(), shifted.ravel(), labels=[1, 2, 3], average="macro")
    assert float(scores(shifted)[1]["mIoU"]) == pytest.approx(100 * expected, abs=1e-5)
