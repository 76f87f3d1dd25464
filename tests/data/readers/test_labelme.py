import base64
import io
import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from cbsnet.data.readers import open_dataset
from tests.data.label_files import (
    HEIGHT,
    WIDTH,
    box,
    causes,
    masks_by_name,
    painted,
    pasted,
    save_json,
    save_labelled,
    save_labelme,
    save_photo,
    save_text,
    shape,
    texture,
)

CRACK = box("crack", 5, 10, 8, 30)
CRACK_MASK = painted((1, 5, 10, 8, 30))


def drawn(folder, shapes, **options):
    save_labelled(folder, "a", shapes)
    [sample] = open_dataset(folder, **options).samples
    return sample


def encoded(pixels):
    Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
    return base64.b64encode(png.getvalue()).decode()


@pytest.mark.parametrize(
    "entry",
    [
        shape("crack", "rectangle", [[29, 7], [10, 5]]),
        shape("crack", "rectangle", CRACK["points"]),
        shape("crack", "rotation", CRACK["points"]),
        shape("crack", "mask", [[10, 4], [29, 7]], mask=encoded(painted((1, 1, 0, 4, 20), size=(4, 20)))),
        {"label": "crack", "points": CRACK["points"]},
    ],
)
def test_shapes_cover_their_pixels(tmp_path, entry):
    sample = pickle.loads(pickle.dumps(drawn(tmp_path, [entry])))
    assert np.array_equal(sample.mask(), CRACK_MASK)
    assert [instance.box for instance in sample.instances()] == [np.s_[5:8, 10:30]]


def test_a_circle_is_a_centre_and_a_point_on_its_rim(tmp_path):
    mask = drawn(tmp_path, [shape("spalling", "circle", [[55, 20], [61, 28]])]).mask()
    distance = np.hypot(*np.mgrid[-20 : HEIGHT - 20, -55 : WIDTH - 55])
    assert (mask[distance <= 10] == 2).all()
    assert not mask[distance > 11].any()


@pytest.mark.parametrize("width", [1, 2, 3, 7])
def test_lines_get_the_set_width_and_stay_connected(tmp_path, width):
    strip = shape("crack", "linestrip", [[5, 10], [40, 10], [30, 35], [55, 28]])
    mask = drawn(tmp_path, [strip], line_width=width).mask()
    assert mask[:, 15].sum() == width
    assert cv2.connectedComponents(mask)[0] == 2


@pytest.mark.parametrize("order", [1, -1])
def test_thin_defects_show_whatever_was_drawn_first(tmp_path, order):
    shapes = [box("exposed rebar", 15, 0, 18, 40), box("crack", 0, 20, 40, 22), box("Spall", 10, 5, 30, 30)]
    sample = drawn(tmp_path, shapes[::order])
    assert np.array_equal(sample.mask(), painted((2, 10, 5, 30, 30), (1, 0, 20, 40, 22), (3, 15, 0, 18, 40)))
    assert {one.class_id: one.pixels.sum() for one in sample.instances()} == {1: 80, 2: 500, 3: 120}


def test_a_users_class_is_not_buried_by_the_area_around_it(tmp_path):
    mask = drawn(tmp_path, [box("rust", 12, 12, 16, 16), box("spalling", 10, 5, 30, 30)]).mask()
    assert np.array_equal(mask, painted((2, 10, 5, 30, 30), (4, 12, 12, 16, 16)))


@pytest.mark.parametrize(("target", "value"), [("background", 0), ("ignore", 255)])
def test_a_dropped_label_does_not_rub_out_defects(tmp_path, target, value):
    sample = drawn(tmp_path, [CRACK, box("Moss", 0, 0, 20, 20)], label_map={"moss": target})
    assert np.array_equal(sample.mask(), painted((value, 0, 0, 20, 20), (1, 5, 10, 8, 30)))


@pytest.mark.parametrize(("label", "value"), [("_background_", 0), ("__ignore__", 255)])
def test_a_drawn_hole_does(tmp_path, label, value):
    sample = drawn(tmp_path, [CRACK, box(label, 0, 0, 20, 20)])
    assert np.array_equal(sample.mask(), painted((1, 5, 10, 8, 30), (value, 0, 0, 20, 20)))
    assert [instance.box for instance in sample.instances()] == [np.s_[5:8, 20:30]]


def test_a_group_is_one_instance(tmp_path):
    shapes = [box("crack", 0, 0, 2, 9, group_id=0), CRACK, box("crack", 30, 5, 32, 9, group_id=0)]
    grouped, single = drawn(tmp_path, shapes).instances()
    assert np.array_equal(pasted(grouped, (HEIGHT, WIDTH)), painted((1, 0, 0, 2, 9), (1, 30, 5, 32, 9)))
    assert np.array_equal(pasted(single, (HEIGHT, WIDTH)), CRACK_MASK)


def test_shapes_without_pixels_are_named_and_skipped(tmp_path):
    sliver = shape("spalling", "polygon", [[1, 1], [9, 9]])
    save_labelled(tmp_path, "a", [CRACK, sliver, box("rebar", 90, 90, 99, 99)])
    save_labelled(tmp_path, "b", [sliver])
    save_labelled(tmp_path, "sound", [])
    dataset = open_dataset(tmp_path)
    assert {sample.name: sample.present for sample in dataset.samples} == {"a": {1}, "sound": set()}
    assert "a.json: shape 2 ('spalling') is a polygon of 2 points" in causes(dataset, "warning")
    assert "a.json: shape 3 ('rebar') lies outside" in causes(dataset, "warning")
    assert "b.jpg: none of its shapes" in causes(dataset, "warning")


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("frame", ["upright", "stored"])
def test_labels_line_up_with_a_turned_photo(tmp_path, orientation, frame):
    for stem, turn in (("a", orientation), ("sideways", 6)):
        save_photo(tmp_path / f"{stem}.jpg", orientation=turn)
        size = (WIDTH, HEIGHT) if frame == "upright" and turn > 4 else (HEIGHT, WIDTH)
        save_labelme(tmp_path / f"{stem}.json", [CRACK], size)
    sample = open_dataset(tmp_path).samples[0]
    expected = painted((1, 5, 10, 8, 30), size=sample.size)
    if frame == "stored":
        stored = Image.fromarray(CRACK_MASK)
        stored.getexif()[274] = orientation
        expected = np.array(ImageOps.exif_transpose(stored))
    assert sample.photo().shape[:2] == sample.size
    assert np.array_equal(sample.mask(), expected)
    assert np.array_equal(pasted(sample.instances()[0], sample.size), expected)


@pytest.mark.parametrize(
    ("photo", "stated"),
    [
        ("img/a.jpg", "..\\img\\a.jpg"),
        ("img/a.JPG", "D:\\桥梁\\a.jpg"),
        ("img/a.png", "before the renaming.jpg"),
        ("img/b.jpg", "../img/b.jpg"),
        ("img/b.jpg", "C:\\moved\\b.jpg"),
        ("labels/a.jpg", "old.jpg"),
    ],
)
def test_the_photo_is_found(tmp_path, photo, stated):
    save_photo(tmp_path / photo)
    save_labelme(tmp_path / "labels" / "a.json", [CRACK], imagePath=stated)
    dataset = open_dataset(tmp_path)
    assert ([sample.file for sample in dataset.samples], dataset.problems) == ([photo], [])


def test_the_photo_may_lie_outside_the_folder(tmp_path):
    save_photo(tmp_path / "img" / "a.jpg")
    save_labelme(tmp_path / "json" / "a.json", [CRACK], imagePath="..\\img\\a.jpg")
    assert [sample.name for sample in open_dataset(tmp_path / "json").samples] == ["a"]


def test_a_copied_set_uses_its_own_photos(tmp_path):
    save_photo(tmp_path / "copy" / "a.jpg")
    save_labelme(tmp_path / "copy" / "a.json", [CRACK], imagePath=str(save_photo(tmp_path / "old" / "a.jpg")))
    assert open_dataset(tmp_path / "copy").samples[0].file == "a.jpg"


def test_renumbered_files_do_not_take_each_others_photos(tmp_path):
    for stem, old in (("1", "2"), ("2", "1"), ("3", "1")):
        save_labelme(
            tmp_path / f"{stem}.json", [box("crack", 0, 0, int(stem) + 1, 2)], imagePath=f"{old}.jpg"
        )
    save_photo(tmp_path / "1.jpg")
    save_photo(tmp_path / "2.jpg")
    dataset = open_dataset(tmp_path)
    assert {name: mask.sum() for name, mask in masks_by_name(dataset).items()} == {"1": 4, "2": 6}
    assert causes(dataset, "warning") == "3.json: labels without a photo; left out"


def test_an_embedded_photo_needs_no_file(tmp_path):
    save_labelme(tmp_path / "a.json", [CRACK], imageData=encoded(texture()))
    [sample] = open_dataset(tmp_path).samples
    assert np.array_equal(sample.photo(), texture())
    assert np.array_equal(sample.mask(), CRACK_MASK)


def test_files_as_windows_saves_them(tmp_path):
    save_photo(tmp_path / "3号 桥墩.v1.2.JPG")
    file = save_labelme(tmp_path / "3号 桥墩.v1.2.JSON", [CRACK | {"label": " 裂缝"}])
    save_text(file, file.read_text(encoding="utf-8").replace("\n", "\r\n"), "utf-8-sig")
    dataset = open_dataset(tmp_path)
    assert np.array_equal(masks_by_name(dataset)["3号 桥墩.v1.2"], CRACK_MASK)
    assert (dataset.classes, dataset.problems) == (("background", "crack"), [])


def test_files_with_different_classes_share_one_numbering(tmp_path):
    save_labelled(tmp_path, "a", [box("rebar", 0, 0, 5, 5)])
    save_labelled(tmp_path, "b", [box("efflorescence", 0, 0, 5, 5), CRACK])
    dataset = open_dataset(tmp_path)
    assert [mask[0, 0] for mask in masks_by_name(dataset).values()] == [3, 4]
    assert dataset.labelled == {"crack", "rebar", "efflorescence"}
    assert "b.json: the label 'efflorescence' is no default class" in causes(dataset, "warning")
    strict = open_dataset(tmp_path, classes=["crack", "rebar"])
    assert "b.json: the label 'efflorescence' is not among the classes" in causes(strict, "error")


def test_every_broken_file_is_reported_in_one_pass(tmp_path):
    good = save_labelled(tmp_path, "good", [CRACK]).read_text()
    for stem, text in {"cut": good[:90], "empty": "", "list": '{"shapes": 3}'}.items():
        save_text(save_labelled(tmp_path, stem, []), text)
    gbk = json.dumps({"shapes": [CRACK | {"label": "裂缝"}]}, ensure_ascii=False)
    save_text(save_labelled(tmp_path, "gbk", []), gbk, "gbk")
    save_labelled(tmp_path, "cuboid", [shape("crack", "cuboid", CRACK["points"])])
    save_labelled(tmp_path, "nan", [shape("crack", "polygon", [[1, 1], [2, None], [5, 5]])])
    save_labelled(tmp_path, "nameless", [CRACK | {"label": ""}])
    save_labelme(save_labelled(tmp_path, "resized", []), [CRACK], size=(400, 600))
    save_labelled(tmp_path, "partial", [CRACK])
    (tmp_path / "partial.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:-300])
    dataset = open_dataset(tmp_path)
    expected = {
        "cut.json": "cut off",
        "empty.json": "empty",
        "list.json": "not iterable",
        "gbk.json": "not UTF-8",
        "cuboid.json": "shape 1: the shape type 'cuboid'",
        "nan.json": "shape 1: the points",
        "nameless.json": "shape 1: a label or class name is empty",
        "resized.json": "the labels are 600×400 but resized.jpg is 60×40",
        "partial.jpg": "cut off",
    }
    assert [sample.name for sample in dataset.samples] == ["good"]
    assert {problem.file for problem in dataset.problems} == expected.keys()
    assert all(expected[one.file] in one.cause and one.severity == "error" for one in dataset.problems)


def test_dacl10k_gives_our_three_classes_unless_more_are_asked_for(tmp_path):
    shapes = [box("ExposedRebars", 12, 0, 14, 9), box("Spalling", 10, 0, 20, 9), CRACK | {"label": "ACrack"}]
    for part in ("train", "validation"):
        stem = f"dacl10k_v2_{part}_0000"
        save_photo(tmp_path / "images" / part / f"{stem}.jpg")
        header = {"imageName": f"{stem}.jpg", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        labels = {"shapes": [*shapes, box("Weathering", 0, 0, 30, 60)]}
        save_json(tmp_path / "annotations" / part / f"{stem}.json", header | labels)
    dataset = open_dataset(tmp_path)
    assert (dataset.format, [sample.part for sample in dataset.samples]) == ("dacl10k", ["train", "val"])
    expected = painted((2, 10, 0, 20, 9), (3, 12, 0, 14, 9), (1, 5, 10, 8, 30))
    assert np.array_equal(dataset.samples[0].mask(), expected)
    assert "Weathering" in causes(dataset, "warning")
    mask = open_dataset(tmp_path, classes=["crack", "spalling", "rebar", "weathering"]).samples[0].mask()
    assert np.array_equal(mask, np.where(expected, expected, painted((4, 0, 0, 30, 60))))


def test_labelme_3_tells_instances_apart_by_a_number_in_the_label(tmp_path):
    shapes = [
        box(label, top, 0, top + 2, 9) for top, label in [(0, "crack-1"), (9, "crack-2"), (20, "crack-1")]
    ]
    save_labelled(tmp_path, "a", [{key: entry[key] for key in ("label", "points")} for entry in shapes])
    [sample] = open_dataset(tmp_path).samples
    assert [(one.class_id, one.pixels.sum()) for one in sample.instances()] == [(1, 36), (1, 18)]
