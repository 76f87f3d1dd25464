import itertools

import numpy as np
import pytest
from pycocotools import mask as peer

from cbsnet.data.readers import open_dataset
from tests.data.label_files import (
    HEIGHT,
    WIDTH,
    causes,
    painted,
    pasted,
    save_json,
    save_photo,
    save_text,
)

SPALL = painted((2, 10, 6, 21, 31))
YOLO_BOX = "0.1 0.25 0.5 0.25 0.5 0.5 0.1 0.5"


def save_coco(path, outlines):
    """`outlines` has a list of segmentations for each file name."""
    images = [
        {"id": number, "file_name": name, "height": HEIGHT, "width": WIDTH}
        for number, name in enumerate(outlines)
    ]
    annotations = [
        {"image_id": image["id"], "category_id": 7, "segmentation": outline}
        for image in images
        for outline in outlines[image["file_name"]]
    ]
    categories = [{"id": 0, "name": "defects"}, {"id": 7, "name": "Spall"}]
    save_json(path, {"images": images, "annotations": annotations, "categories": categories})


def run_lengths(mask):
    counts = [len(list(run)) for _, run in itertools.groupby(mask.T.flat)]
    return {"size": list(mask.shape), "counts": [0, *counts] if mask[0, 0] else counts}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_coco_polygons_are_drawn_as_pycocotools_draws_them(tmp_path):
    random = np.random.default_rng(0)
    outlines = [
        [(random.uniform(5, 35) + random.uniform(-15, 25, 10)).round(2).tolist() for _ in range(2)]
        for _ in range(40)
    ]
    save_photo(tmp_path / "a.jpg")
    save_coco(tmp_path / "coco.json", {"a.jpg": outlines})
    [sample] = open_dataset(tmp_path).samples
    expected = [peer.decode(peer.merge(peer.frPyObjects(rings, HEIGHT, WIDTH))) for rings in outlines]
    found = [pasted(instance, sample.size) for instance in sample.instances()]
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("kind", ["list", "string"])
def test_both_kinds_of_run_lengths(tmp_path, kind):
    speckled = np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.1
    masks = [SPALL > 0, speckled, ~speckled, painted((1, 0, 3, HEIGHT, 9)) > 0, np.ones_like(speckled)]
    packed = [peer.encode(np.asfortranarray(mask)) for mask in masks]
    strings = [runs | {"counts": runs["counts"].decode()} for runs in packed]
    save_photo(tmp_path / "a.jpg")
    save_coco(
        tmp_path / "coco.json", {"a.jpg": strings if kind == "string" else list(map(run_lengths, masks))}
    )
    dataset = open_dataset(tmp_path)
    assert (dataset.format, dataset.classes[-1], dataset.problems) == ("COCO", "spalling", [])
    assert np.array_equal([pasted(one, SPALL.shape) for one in dataset.samples[0].instances()], masks)


@pytest.mark.parametrize(
    ("labels", "photos"),
    [
        ("annotations/instances_{}2017.json", "{}2017"),
        ("{}/_annotations.coco.json", "{}"),
        ("{}.json", "img/{}"),
    ],
)
def test_coco_layouts_give_their_parts(tmp_path, labels, photos):
    for part, top in (("train", 1), ("val", 2)):
        save_photo(tmp_path / photos.format(part) / "1.jpg")
        save_coco(tmp_path / labels.format(part), {"1.jpg": [run_lengths(painted((1, top, 1, 9, 2)))]})
    dataset = open_dataset(tmp_path)
    assert {sample.part: sample.instances()[0].top for sample in dataset.samples} == {"train": 1, "val": 2}
    assert all(sample.part in sample.file for sample in dataset.samples)


def test_a_coco_hairline_between_pixel_centres_still_shows(tmp_path):
    save_photo(tmp_path / "a.jpg")
    save_coco(tmp_path / "coco.json", {"a.jpg": [[[5, 10, 40, 10, 40, 10.3]]]})
    assert np.array_equal(open_dataset(tmp_path).samples[0].mask(), painted((2, 10, 5, 11, 41)))


def test_a_file_of_all_photos_beside_the_parts_adds_none(tmp_path):
    for name in ("a.jpg", "b.jpg"):
        save_photo(tmp_path / name)
    for stem, names in (("all", "ab"), ("train", "a"), ("test", "b")):
        save_coco(tmp_path / f"{stem}.json", {f"{name}.jpg": [run_lengths(SPALL)] for name in names})
    assert [sample.part for sample in open_dataset(tmp_path).samples] == ["train", "test"]


def test_coco_problems_name_the_photo(tmp_path):
    outlines = {
        "good.jpg": [run_lengths(SPALL), [[1, 1, 5, 5]]],
        "box.jpg": [[]],
        "short.jpg": [{"size": [HEIGHT, WIDTH], "counts": [5, 5]}],
        "garbled.jpg": [{"size": [HEIGHT, WIDTH], "counts": "zzzz"}],
    }
    for name in outlines:
        save_photo(tmp_path / name)
    save_coco(tmp_path / "coco.json", outlines | {"lost.jpg": [run_lengths(SPALL)]})
    dataset = open_dataset(tmp_path)
    assert [sample.name for sample in dataset.samples] == ["good"]
    assert all(
        cause in causes(dataset, "error") for cause in ("box.jpg: it is a box", "short.jpg", "garbled.jpg")
    )
    assert "polygon of 2 points" in causes(dataset, "warning")
    assert "lost.jpg: labels without a photo" in causes(dataset, "warning")


def test_an_empty_coco_file_is_an_error(tmp_path):
    save_photo(tmp_path / "a.jpg")
    save_coco(tmp_path / "train.json", {"a.jpg": [run_lengths(SPALL)]})
    save_text(tmp_path / "val.json", "")
    assert causes(open_dataset(tmp_path), "error") == "val.json: the file is empty"


def save_yolo(root, part, stem, text):
    save_photo(root / "images" / part / f"{stem}.jpg")
    save_text(root / "labels" / part / f"{stem}.txt", text)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("data.yaml", "path: /gone\nnames:\n  0: no\n  1: 剥落\n"),
        ("bridge.yml", "nc: 2\r\nnames: [crack, Spalling]\r\n"),
        ("labels/train/classes.txt", "crack\nspall\n\n"),
    ],
)
def test_yolo_classes_come_from_the_sets_own_list(tmp_path, file, text):
    save_yolo(tmp_path, "train", "a", f"1 {YOLO_BOX} \r\n\r\n")
    save_text(tmp_path / file, text, "utf-8-sig")
    dataset = open_dataset(tmp_path)
    assert (dataset.format, dataset.problems) == ("YOLO", [])
    assert np.array_equal(dataset.samples[0].mask(), SPALL)


def test_yolo_parts_come_from_data_yaml(tmp_path):
    save_text(tmp_path / "data.yaml", "train: ../images/north\nval: D:\\old\\images\\south\nnames: [crack]")
    save_yolo(tmp_path, "north", "a", f"0 {YOLO_BOX}")
    save_yolo(tmp_path, "south", "b", "")
    save_photo(tmp_path / "images" / "south" / "c.jpg")
    dataset = open_dataset(tmp_path / "data.yaml")
    assert [(sample.part, sample.present) for sample in dataset.samples] == [("train", {1}), ("val", set())]
    assert causes(dataset, "warning") == "images/south/c.jpg: a photo without labels; left out"


def test_four_numbers_are_skipped_among_outlines_and_an_error_alone(tmp_path):
    save_yolo(tmp_path, "train", "mixed", f"1 {YOLO_BOX}\n0 0.7 0.7 0.2 0.2")
    save_yolo(tmp_path, "train", "boxes", "0 0.7 0.7 0.2 0.2")
    dataset = open_dataset(tmp_path)
    assert np.array_equal([sample.mask() for sample in dataset.samples], [SPALL])
    assert "mixed.txt: line 2 ('crack') is a box, or a polygon of 2 points" in causes(dataset, "warning")
    assert "boxes.txt: it holds boxes" in causes(dataset, "error")


def test_yolo_without_names_says_what_it_assumed(tmp_path):
    save_yolo(tmp_path, "train", "a", f"1 {YOLO_BOX}")
    assert "1 = spalling" in causes(open_dataset(tmp_path), "warning")
    assert open_dataset(tmp_path, label_map={"1": "rebar"}).samples[0].present == {3}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"0 {YOLO_BOX} 0.93", "line 2: the points are not pairs"),
        ("0 6 10 30 10 30 20", "line 2: the corners are not fractions"),
        (f"0 {YOLO_BOX}".replace(".", ","), "line 2: it is not numbers"),
        (f"5 {YOLO_BOX}", "the value 5 is not among the classes"),
    ],
)
def test_yolo_lines_that_are_no_outline_are_errors(tmp_path, line, cause):
    save_yolo(tmp_path, "train", "good", f"0 {YOLO_BOX}")
    save_yolo(tmp_path, "train", "bad", f"0 {YOLO_BOX}\n{line}")
    assert f"bad.txt: {cause}" in causes(open_dataset(tmp_path, classes=["crack"]), "error")
