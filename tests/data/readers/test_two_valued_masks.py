"""Black and white: which of them is the defect, which defect it is, and the greys between them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

from cbsnet.data.readers import open_dataset
from tests.data.label_files import causes, painted, save, save_photo, save_text
from tests.data.readers.test_masks import CRACK, THREE, opened

SOFT = cv2.GaussianBlur(cv2.dilate(CRACK, np.ones((3, 3))) * 255, (5, 5), 1)
FRINGED = painted((140, 9, 5, 10, 50), (255, 10, 5, 15, 50))


def masks(dataset):
    return [sample.mask() for sample in dataset.samples]


def in_palette(grey):
    """With its exact levels, which Pillow's quantize does not promise."""
    levels, entries = np.unique(grey, return_inverse=True)
    image = Image.fromarray(entries.reshape(grey.shape).astype(np.uint8))
    image.putpalette(levels.repeat(3).tobytes())
    return image


@pytest.mark.parametrize("grey", [SOFT, FRINGED], ids=["soft", "fringed"])
@pytest.mark.parametrize(
    "saved",
    [
        np.copy,
        lambda grey: np.dstack([grey] * 3),
        lambda grey: np.dstack([grey * 0, grey]),
        lambda grey: grey.astype(np.uint16) * 257,
        in_palette,
    ],
    ids=["grey", "RGB", "alpha", "16-bit", "palette"],
)
def test_a_blurred_png_is_cut_at_half_its_brightness(tmp_path, grey, saved):
    assert np.array_equal(masks(opened(tmp_path, saved(grey), CRACK * 255)), [grey > 127, CRACK])


@pytest.mark.parametrize("quality", [60, 98])
def test_a_jpeg_that_was_saved_again_as_png(tmp_path, quality):
    Image.fromarray(CRACK * 255).save(jpeg := io.BytesIO(), "JPEG", quality=quality)
    assert np.array_equal(masks(opened(tmp_path, np.array(Image.open(jpeg)))), [CRACK])


def test_a_thin_grey_class_is_no_blur(tmp_path):
    mask = painted((2, 10, 5, 30, 30), (1, 0, 40, 40, 41))
    dataset = opened(tmp_path, np.uint8([0, 128, 255])[mask], label_map={"128": "crack", "255": "spall"})
    assert np.array_equal(masks(dataset), [mask])


def test_nearly_white_is_white(tmp_path):
    assert np.array_equal(masks(opened(tmp_path, CRACK * 254, CRACK * 255)), [CRACK, CRACK])


def test_class_numbers_in_16_bit_colour(tmp_path):
    save_photo(tmp_path / "a.jpg")
    cv2.imwrite(str(tmp_path / "a_mask.png"), np.dstack([THREE] * 3).astype(np.uint16))
    assert np.array_equal(masks(open_dataset(tmp_path)), [THREE])


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("mask", [CRACK * 0, CRACK, painted((1, 1, 1, 39, 59))])
def test_on_a_plain_layer_alpha_is_the_label(tmp_path, level, mask):
    layer = np.dstack([np.full_like(mask, level)] * 3 + [mask * 255])
    assert np.array_equal(masks(opened(tmp_path, layer)), [mask])


@pytest.mark.parametrize("spall", [painted((1, 1, 1, 39, 59)), painted((1, 0, 0, 35, 60))])
def test_a_spall_that_fills_most_of_the_photo_is_not_inverted(tmp_path, spall):
    assert np.array_equal(masks(opened(tmp_path / "spalling", spall * 255)), [spall * 2])


@pytest.mark.parametrize("options", [{"classes": ["spalling"]}, {"label_map": {"255": "crack"}}])
def test_white_that_is_named_is_never_the_ground(tmp_path, options):
    assert np.array_equal(masks(opened(tmp_path, 255 - CRACK * 255, **options)), [1 - CRACK])


def test_a_list_of_classes_leaves_dark_cracks_on_white_as_they_are(tmp_path):
    save_text(tmp_path / "classes.txt", "crack")
    assert np.array_equal(masks(opened(tmp_path, 255 - CRACK * 255)), [CRACK])


@pytest.mark.parametrize("usual", [CRACK * 255, 255 - CRACK * 255])
def test_a_mask_that_is_the_other_way_round_from_its_set_is_an_error(tmp_path, usual):
    dataset = opened(tmp_path, usual, usual, 255 - usual)
    assert np.array_equal(masks(dataset), [CRACK, CRACK])
    assert "masks/2.png" in causes(dataset, "error")
    assert "seems to be its background" in causes(dataset, "error")


def test_they_show_the_one_class_given_or_that_of_their_folder(tmp_path):
    opened(tmp_path / "spalling", CRACK * 255)
    assert open_dataset(tmp_path).labelled == open_dataset(tmp_path / "spalling").labelled == {"spalling"}
    assert open_dataset(tmp_path, classes=["rust"]).labelled == {"rust"}
    assert open_dataset(tmp_path / "spalling", classes=["rust", "crack"]).samples[0].present == {2}


def test_a_folder_of_masks_for_each_class(tmp_path):
    save_photo(tmp_path / "images" / "a.jpg")
    save(tmp_path / "masks" / "crack" / "a.png", THREE == 1)
    save(tmp_path / "masks" / "exposed rebar" / "a.png", THREE == 3)
    save(tmp_path / "masks" / "spalls" / "a.png", painted((255, 10, 5, 30, 30)))
    [sample] = open_dataset(tmp_path).samples
    assert np.array_equal(sample.mask(), THREE)
    assert sample.pixel_counts() == {1: 40, 2: 425, 3: 105}
    assert [instance.pixels.sum() for instance in sample.instances()] == [500, 40, 105]
