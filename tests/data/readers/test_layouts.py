"""Which files are paired, left out, and put in which part."""

import pytest

from cbsnet.data.readers import open_dataset
from cbsnet.errors import UserError
from tests.data.label_files import (
    box,
    causes,
    painted,
    save,
    save_labelled,
    save_labelme,
    save_photo,
    save_text,
)


def save_pair(root, photo, mask, rows=1):
    save_photo(root / photo, seed=rows)
    save(root / mask, painted((255, 0, 0, rows, 10)))


def rows_by_file(dataset):
    return {sample.file: sample.mask().sum() // 10 for sample in dataset.samples}


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{}.jpg", "{}.png"),
        ("{}.JPG", "{}_mask.png"),
        ("{}.png", "{}-GT.png"),
        ("{}.jpg", "{}.jpg.png"),
        ("images/{}.jpg", "masks/{}_labels.png"),
        ("images/{}_vis.jpg", "masks/{}_vis.png"),
        ("{}/images/img.jpg", "{}/masks/img.png"),
        ("image_{}.png", "mask_{}.png"),
        ("rgb/{}.JPG", "BW/{}.jpg"),
        ("原图/桥 {}.jpg", "标签/桥 {}.png"),
        ("A/{}.png", "B/{}.png"),
        ("A/{}.jpg", "B/{}.jpg"),
        ("crack segmentation/img_dir/{}.jpg", "crack segmentation/ann_dir/{}.png"),
        ("label data/{}.jpg", "label data/{}.png"),
        ("images/{}/1.jpg", "masks/{}/1.png"),
        ("{}/photos/1.jpg", "{}/Ground Truth/1.png"),
        ("{}/image.jpg", "{}/mask.png"),
    ],
)
def test_masks_are_paired_with_their_photos(tmp_path, photo, mask):
    for rows in (1, 2, 11):
        save_pair(tmp_path, photo.format(rows), mask.format(rows), rows)
    save_text(tmp_path / "Thumbs.db", "")
    save_text(tmp_path / "._1.jpg", "")
    save_text(tmp_path / "README.txt", "Bridge photos")
    dataset = open_dataset(tmp_path)
    assert rows_by_file(dataset) == {photo.format(rows): rows for rows in (1, 2, 11)}
    assert len({sample.name for sample in dataset.samples}) == 3
    assert not dataset.problems


def test_photos_whose_names_differ_by_a_prefix_keep_their_own_masks(tmp_path):
    save_pair(tmp_path, "IMG_1.jpg", "IMG_1.png", 1)
    save_pair(tmp_path, "1.jpg", "1.png", 2)
    save_photo(tmp_path / "IMG_2.jpg")
    save_pair(tmp_path, "2.jpg", "2.png", 3)
    assert rows_by_file(open_dataset(tmp_path)) == {"IMG_1.jpg": 1, "1.jpg": 2, "2.jpg": 3}


def test_a_mask_does_not_take_the_namesake_of_its_missing_photo(tmp_path):
    save_pair(tmp_path, "north/images/1.jpg", "north/masks/1.png", 1)
    save_pair(tmp_path, "south/images/2.jpg", "south/masks/2.png", 2)
    save_photo(tmp_path / "north/images/3.jpg")
    save(tmp_path / "south/masks/3.png", painted())
    save(tmp_path / "south/masks/1.png", painted())
    dataset = open_dataset(tmp_path)
    assert rows_by_file(dataset) == {"north/images/1.jpg": 1, "south/images/2.jpg": 2}
    assert causes(dataset, "warning").splitlines() == [
        "north/images/3.jpg: a photo without labels; left out",
        "south/masks/1.png: labels without a photo; left out",
        "south/masks/3.png: labels without a photo; left out",
    ]


def test_two_masks_for_one_photo_are_an_error_until_one_is_excluded(tmp_path):
    save_pair(tmp_path, "images/a.jpg", "masks/a.png", 1)
    save_pair(tmp_path, "images/a.jpg", "masks old/a.png", 2)
    with pytest.raises(UserError, match="labelled more than once"):
        open_dataset(tmp_path)
    assert rows_by_file(open_dataset(tmp_path, exclude=["masks old"])) == {"images/a.jpg": 1}


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{}_img/1.jpg", "{}_lab/1.png"),
        ("{}crop/1.jpg", "{}crop/1.png"),
        ("{}data/1.jpg", "{}data/1_mask.png"),
        ("{}/images/1.jpg", "{}/masks/1.png"),
        ("set/images/{}/1.jpg", "set/annotations/{}/1.png"),
        ("{}/1.jpg", "{}annot/1.png"),
    ],
)
def test_folders_give_the_parts(tmp_path, photo, mask):
    parts = {"train": 1, "val": 2, "test": 3}
    for part, rows in parts.items():
        save_pair(tmp_path, photo.format(part), mask.format(part), rows)
        save_text(tmp_path / f"{part}.txt", f"{photo.format(part)} {mask.format(part)}\n")
    dataset = open_dataset(tmp_path)
    assert {sample.part: sample.mask().sum() // 10 for sample in dataset.samples} == parts
    assert not dataset.problems


def test_a_site_whose_name_starts_like_a_part_is_no_part(tmp_path):
    for site in ("valley", "trainline", "latest"):
        save_pair(tmp_path, f"{site}/{site}.jpg", f"{site}/{site}.png")
    assert {sample.part for sample in open_dataset(tmp_path).samples} == {None}


def test_outlines_count_before_the_masks_made_from_them(tmp_path):
    for part in ("train", "val", "test"):
        save_pair(tmp_path, f"{part}_image/1.jpg", f"{part}_mask/1.png")
        save_labelme(tmp_path / f"{part}_annotations/1.json", [box("exposed rebar", 0, 0, 5, 5)])
    dataset = open_dataset(tmp_path)
    assert (dataset.format, dataset.labelled) == ("Labelme", {"rebar"})
    assert [sample.part for sample in dataset.samples] == ["test", "train", "val"]
    assert "masks are not read (3 in all)" in causes(dataset, "warning")


def test_a_stray_label_file_does_not_hide_the_masks(tmp_path):
    for stem in "abc":
        save_pair(tmp_path, f"{stem}.jpg", f"{stem}.png")
    save_labelme(tmp_path / "a.json", [box("crack", 0, 0, 5, 5)])
    dataset = open_dataset(tmp_path)
    assert (dataset.format, len(dataset.samples)) == ("photos with masks", 3)
    assert "Labelme labels are not read" in causes(dataset, "warning")


def test_excluded_files_are_gone_without_a_word(tmp_path):
    for stem in ("041", "042", "blurred [1]", "x1"):
        save_pair(tmp_path, f"{stem}.jpg", f"{stem}_mask.png")
    dataset = open_dataset(tmp_path, exclude=["042", "blurred [1]", "X?.jpg", "typo"])
    assert [sample.name for sample in dataset.samples] == ["041"]
    assert [problem.cause for problem in dataset.problems] == [
        "nothing is named typo, which was to be excluded"
    ]


def test_photos_are_sound_only_when_declared_so(tmp_path):
    save_photo(tmp_path / "wall.jpg")
    with pytest.raises(UserError, match=r"found no labels.*defect-free"):
        open_dataset(tmp_path)
    dataset = open_dataset(tmp_path, defect_free=True)
    assert (dataset.classes, dataset.labelled) == (("background",), {"crack", "spalling", "rebar"})
    assert not dataset.samples[0].mask().any()
    assert dataset.samples[0].instances() == []


@pytest.mark.parametrize("file", ["train/images/a.jpg", "train/masks/a.png"])
def test_a_single_file_is_opened_with_its_partner_only(tmp_path, file):
    save_pair(tmp_path, "train/images/a.jpg", "train/masks/a.png")
    save_pair(tmp_path, "train/images/b.jpg", "train/masks/b.png")
    save_photo(tmp_path / "train/images/c.jpg")
    dataset = open_dataset(tmp_path / file)
    assert ([sample.name for sample in dataset.samples], dataset.problems) == (["a"], [])


def test_a_wrong_path_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(UserError, match=r"no file or folder at .*missing"):
        open_dataset(tmp_path / "missing")
    with pytest.raises(UserError, match="holds no photos"):
        open_dataset(tmp_path)


def test_a_label_file_does_not_take_its_namesake_from_another_site(tmp_path):
    save_labelled(tmp_path / "north", "2", [])
    save_photo(tmp_path / "north" / "1.jpg")
    save_labelme(tmp_path / "south" / "1.json", [])
    dataset = open_dataset(tmp_path)
    assert [sample.name for sample in dataset.samples] == ["2"]
    assert "south/1.json: labels without a photo" in causes(dataset, "warning")


def test_a_photo_with_labels_in_another_format_is_not_sound(tmp_path):
    save_labelled(tmp_path, "a", [box("crack", 0, 0, 5, 5)])
    save_pair(tmp_path, "b.jpg", "b_mask.png")
    dataset = open_dataset(tmp_path, defect_free=True)
    assert [sample.name for sample in dataset.samples] == ["a"]
    assert "b.jpg: has labels in another format" in causes(dataset, "warning")


def test_a_lone_photo_called_image_keeps_its_name(tmp_path):
    save_pair(tmp_path, "images/image.jpg", "masks/image.png")
    assert [sample.name for sample in open_dataset(tmp_path).samples] == ["image"]


def test_a_single_photo_finds_its_file_in_a_json_folder(tmp_path):
    save_labelme(tmp_path / "json" / "a.json", [box("crack", 0, 0, 5, 5)])
    assert open_dataset(save_photo(tmp_path / "img" / "a.jpg")).labelled == {"crack"}


def test_one_part_of_a_yolo_set_keeps_the_sets_class_names(tmp_path):
    save_text(tmp_path / "data.yaml", "names: [spall, crack]")
    save_photo(tmp_path / "train" / "images" / "a.jpg")
    save_text(tmp_path / "train" / "labels" / "a.txt", "1 0 0 0.5 0 0.5 0.5")
    assert open_dataset(tmp_path / "train").labelled == {"crack"}


def test_sites_that_use_the_same_two_names_are_not_just_two_sources(tmp_path):
    for file in ("north/1.jpg", "north/2.jpg", "south/1.jpg", "south/2.jpg"):
        save_photo(tmp_path / file)
    assert len({sample.source for sample in open_dataset(tmp_path, defect_free=True).samples}) == 4
