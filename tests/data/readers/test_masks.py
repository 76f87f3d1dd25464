import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from cbsnet.data.palette import PALETTE, write_mask
from cbsnet.data.readers import open_dataset
from cbsnet.errors import UserError
from tests.data.label_files import (
    HEIGHT,
    WIDTH,
    causes,
    masks_by_name,
    painted,
    save,
    save_photo,
    save_text,
    texture,
)

CRACK = cv2.line(np.zeros((HEIGHT, WIDTH), np.uint8), (3, 4), (55, 33), 1, 1) | painted((1, 20, 5, 22, 50))
THREE = painted((2, 10, 5, 30, 30), (1, 0, 40, 40, 41), (3, 15, 0, 18, 35))
BLACK, WHITE, RED, GREEN = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 255, 0)
VOC = [BLACK, (128, 0, 0), (0, 128, 0), (128, 128, 0)]


def coloured(mask, colours):
    return np.array(colours, np.uint8)[mask]


def with_palette(mask, colours):
    image = Image.fromarray(mask)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def opened(root, *masks, suffix="png", **options):
    for number, mask in enumerate(masks):
        save_photo(root / "images" / f"{number}.jpg")
        save(root / "masks" / f"{number}.{suffix}", mask)
    return open_dataset(root, **options)


@pytest.mark.parametrize(
    ("suffix", "mask"),
    [
        ("png", CRACK),
        ("png", CRACK * 255),
        ("png", CRACK > 0),
        ("png", 255 - CRACK * 255),
        ("png", CRACK.astype(np.uint16)),
        ("png", CRACK.astype(np.uint16) * 65535),
        ("png", CRACK.astype(np.uint16) * 1000),
        ("tif", CRACK.astype(np.float32)),
        ("tif", CRACK.astype(np.int32) * 255),
        ("bmp", coloured(CRACK, [BLACK, WHITE])),
        ("png", coloured(CRACK, [BLACK, GREEN])),
        ("png", coloured(CRACK, [WHITE, RED])),
        ("png", coloured(CRACK, [BLACK, (1, 1, 1)])),
        ("png", coloured(CRACK, [(*BLACK, 255), (*WHITE, 255)])),
        ("png", coloured(CRACK, [(*WHITE, 0), (*RED, 100)])),
        ("png", coloured(CRACK, [(*BLACK, 0), (*BLACK, 255)])),
        ("png", coloured(CRACK, [(*BLACK, 255), (*BLACK, 0)])),
        ("png", np.dstack([texture(), CRACK * 255])),
        ("png", with_palette(1 - CRACK, [WHITE, BLACK])),
        ("png", with_palette(1 - CRACK, [BLACK, WHITE])),
        ("png", Image.fromarray(CRACK * 255).convert("P")),
        ("gif", CRACK * 255),
        ("jpg", CRACK * 255),
        ("jpg", 255 - CRACK * 255),
        ("jpg", coloured(CRACK, [BLACK, WHITE])),
        ("jpg", coloured(CRACK, [BLACK, GREEN])),
    ],
)
def test_a_two_valued_mask_gives_the_same_crack_however_it_was_saved(tmp_path, suffix, mask):
    dataset = opened(tmp_path, mask, suffix=suffix)
    [sample] = dataset.samples
    assert (dataset.classes, causes(dataset, "error")) == (("background", "crack"), "")
    assert np.array_equal(sample.mask(), CRACK)
    assert sample.pixel_counts() == {1: CRACK.sum()}


def test_masks_of_0_and_1_mix_with_masks_of_0_and_255(tmp_path):
    dataset = opened(tmp_path, CRACK, CRACK * 255, coloured(CRACK, [BLACK, WHITE]), CRACK * 0)
    assert np.array_equal([sample.mask() for sample in dataset.samples], [CRACK, CRACK, CRACK, CRACK * 0])


@pytest.mark.parametrize(
    "mask",
    [
        THREE,
        THREE.astype(np.uint16),
        np.dstack([THREE] * 3),
        np.dstack([THREE * 0] * 3 + [THREE]),
        with_palette(THREE, [BLACK, GREEN, WHITE, RED]),
        coloured(THREE, VOC),
        PALETTE[THREE],
        coloured(THREE, [BLACK, RED, (128, 128, 128), GREEN]),
    ],
)
def test_three_classes_by_number_or_in_known_colours(tmp_path, mask):
    dataset = opened(tmp_path, mask)
    assert np.array_equal(dataset.samples[0].mask(), THREE)
    assert sorted(instance.class_id for instance in dataset.samples[0].instances()) == [1, 2, 2, 3]
    assert "nothing names the values" in causes(dataset, "warning")


def test_palettes_that_differ_from_file_to_file_are_read_by_colour(tmp_path):
    dataset = opened(tmp_path, with_palette(CRACK, [BLACK, VOC[1]]), with_palette(CRACK, [BLACK, VOC[2]]))
    assert [sample.present for sample in dataset.samples] == [{1}, {2}]


def test_our_own_masks_read_back(tmp_path):
    mask = np.where(painted((1, 0, 0, 3, 60)), 255, THREE)
    save_photo(tmp_path / "a.jpg")
    write_mask(tmp_path / "a.png", mask)
    assert np.array_equal(open_dataset(tmp_path).samples[0].mask(), mask)


def test_255_beside_class_numbers_is_a_border(tmp_path):
    bordered = painted((255, 9, 4, 31, 31), (1, 10, 5, 30, 30))
    dataset = opened(tmp_path, bordered, bordered, CRACK * 255)
    assert np.array_equal([sample.mask() for sample in dataset.samples], [bordered, bordered])
    assert "masks/2.png: 255 marks defects in some masks" in causes(dataset, "error")
    assert open_dataset(tmp_path, label_map={"255": "ignore"}).samples[2].present == set()


def test_a_mask_that_is_mostly_ignored_is_not_taken_as_inverted(tmp_path):
    sparse = painted((255, 0, 0, 40, 55), (1, 10, 5, 12, 30))
    assert np.array_equal(opened(tmp_path, sparse).samples[0].mask(), sparse)


def test_one_stray_value_does_not_turn_all_cracks_into_borders(tmp_path):
    dataset = opened(tmp_path, CRACK * 255, CRACK * 255, CRACK * 255 + painted((1, 0, 0, 1, 1)))
    assert np.array_equal([sample.mask() for sample in dataset.samples], [CRACK, CRACK])
    assert causes(dataset, "error").startswith("masks/2.png")


@pytest.mark.parametrize(
    ("mask", "label_map"),
    [
        (np.array([0, 255, 128, 64], np.uint8)[THREE], {"255": "crack", 128: "spall", "#404040": "rebar"}),
        (coloured(THREE, [BLACK, RED, GREEN, (0, 0, 250)]), {"#00FF00": "spalling", "#0000fa": "rebar"}),
        (np.array([0, 1, 7, 2], np.uint8)[THREE], {"7": "spalling", "2": "rebar"}),
    ],
)
def test_unknown_values_are_announced_refused_or_mapped(tmp_path, mask, label_map):
    announced = opened(tmp_path, mask)
    assert len(announced.samples[0].present) == 3
    assert "is no default class" in causes(announced, "warning")
    with pytest.raises(UserError, match="is not among the classes"):
        open_dataset(tmp_path, classes=["crack", "spalling", "rebar"])
    assert np.array_equal(open_dataset(tmp_path, label_map=label_map).samples[0].mask(), THREE)


@pytest.mark.parametrize(
    ("suffix", "mask", "cause"),
    [
        ("jpg", THREE, "class numbers were blurred"),
        ("jpg", coloured(THREE, [BLACK, RED, GREEN, WHITE]), "several classes blended"),
        ("jpg", np.array([0, 255, 128, 255], np.uint8)[THREE], "several classes blended"),
        ("png", np.zeros((30, 50), np.uint8), "the labels are 50×30 but images/0.jpg is 60×40"),
        ("png", CRACK.T.copy(), "the labels are 40×60 but images/0.jpg is 60×40"),
    ],
)
def test_masks_that_cannot_be_trusted_are_errors(tmp_path, suffix, mask, cause):
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, mask, suffix=suffix)


@pytest.mark.parametrize("stored", [np.rot90(CRACK, -1), CRACK], ids=["upright", "stored"])
def test_a_mask_lines_up_with_a_sideways_photo(tmp_path, stored):
    save_photo(tmp_path / "a.jpg", orientation=6)
    save(tmp_path / "a_mask.png", stored * 255)
    assert np.array_equal(open_dataset(tmp_path).samples[0].mask(), np.rot90(CRACK, -1))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("class_names.txt", "_background_\nrebar\ncrack\n"),
        ("labels.txt", "__ignore__\r\n_background_\r\nrebar\r\ncrack"),
        ("classes.txt", "rebar\ncrack"),
        ("masks/_classes.csv", "Pixel Value, Class\n0, background\n1, rebar\n2, crack\n"),
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\nbackground:0,0,0::\nrebar:128,0,0::\ncrack:0,128,0::",
        ),
        ("mask_color_map.json", '{"type": "rgb", "colors": {"rebar": [128, 0, 0], "crack": [0, 128, 0]}}'),
    ],
)
def test_a_legend_names_the_values(tmp_path, file, text):
    save_text(tmp_path / file, text, "utf-8-sig")
    mask = painted((1, 0, 0, 9, 9), (2, 20, 0, 22, 50))
    dataset = opened(tmp_path, with_palette(mask, VOC), coloured(mask, VOC))
    assert np.array_equal([sample.mask() for sample in dataset.samples], [np.array([0, 3, 1])[mask]] * 2)
    assert not dataset.problems


@pytest.mark.parametrize(
    ("text", "cause"), [("Value;Class\n1;crack", "each row must be"), ("Value,Class\n1,", "name is empty")]
)
def test_a_broken_legend_is_an_error_not_a_guess(tmp_path, text, cause):
    save_text(tmp_path / "_classes.csv", text)
    with pytest.raises(UserError, match=f"_classes.csv: .*{cause}"):
        opened(tmp_path, CRACK)


def test_labelme_exports_that_each_number_their_own_classes(tmp_path):
    for stem, label in (("a", "spalling"), ("b", "crack")):
        save_photo(tmp_path / f"{stem}_json" / "img.png")
        save_photo(tmp_path / f"{stem}_json" / "label_viz.png")
        save(tmp_path / f"{stem}_json" / "label.png", with_palette(CRACK, VOC))
        save_text(tmp_path / f"{stem}_json" / "label_names.txt", f"_background_\n{label}\n")
    dataset = open_dataset(tmp_path)
    assert {sample.name: sample.present for sample in dataset.samples} == {"a": {2}, "b": {1}}
    assert not dataset.problems


@pytest.mark.parametrize("saved", [with_palette, coloured], ids=["VOC", "CVAT"])
def test_voc_gives_parts_and_touching_instances(tmp_path, saved):
    for stem, part in (("a b", "train"), ("c", "val")):
        save_photo(tmp_path / "JPEGImages" / f"{stem}.jpg")
        save(tmp_path / "SegmentationClass" / f"{stem}.png", with_palette(painted((2, 0, 0, 9, 20)), VOC))
        objects = saved(painted((1, 0, 0, 9, 5), (2, 0, 5, 9, 20)), VOC)
        save(tmp_path / "SegmentationObject" / f"{stem}.png", objects)
        save_photo(tmp_path / "SegmentationClassVisualization" / f"{stem}.jpg")
        save_text(tmp_path / "ImageSets" / "Segmentation" / f"{part}.txt", f"{stem} \r\n")
    save_text(tmp_path / "ImageSets" / "Segmentation" / "trainval.txt", "a b\nc\n")
    dataset = open_dataset(tmp_path)
    assert (dataset.format, [sample.part for sample in dataset.samples]) == ("VOC", ["train", "val"])
    instances = dataset.samples[0].instances()
    assert sorted((one.class_id, one.pixels.sum()) for one in instances) == [(2, 45), (2, 135)]


def test_in_a_matlab_map_only_region_2_is_crack(tmp_path):
    for stem in ("001", "002"):
        save_photo(tmp_path / "image" / f"{stem}.jpg")
    save_text(tmp_path / "groundTruth" / "002.mat", "")
    savemat(tmp_path / "groundTruth" / "001.mat", {"groundTruth": {"Segmentation": THREE + 1}})
    dataset = open_dataset(tmp_path)
    assert np.array_equal(masks_by_name(dataset)["001"], THREE == 1)
    assert causes(dataset, "error").startswith("groundTruth/002.mat")
