import io

import cv2
import numpy as np
import pytest
from PIL import Image

from cbsnet.data.audit.survey import audit_set
from cbsnet.data.audit.widths import widths_and_lengths
from cbsnet.data.readers import open_dataset
from tests.data.label_files import painted, save, texture


@pytest.mark.parametrize("width", [1, 2, 3, 8])
def test_the_width_of_a_straight_crack_is_exact(width):
    assert list(widths_and_lengths(painted((1, 5, 5, 5 + width, 55)) > 0)) == [pytest.approx((width, 50))]


def test_a_ring_is_as_wide_as_its_band():
    radius = np.hypot(*np.mgrid[-100:100, -100:100])
    [(width, _)] = widths_and_lengths((radius >= 80) & (radius < 86))
    assert width == pytest.approx(6, rel=0.08)


def resaved(photo):
    Image.fromarray(photo).save(jpeg := io.BytesIO(), "JPEG", quality=40)
    return np.array(Image.open(jpeg))


def repeats(root, photos):
    for name, photo in photos.items():
        save(root / f"{name}.jpg", np.ascontiguousarray(photo), quality=90)
    return audit_set(open_dataset(root, defect_free=True)).problems


@pytest.mark.parametrize(
    "change",
    [
        np.copy,
        resaved,
        np.fliplr,
        np.rot90,
        lambda photo: photo // 2 + 20,
        lambda photo: cv2.resize(photo, (100, 100), interpolation=cv2.INTER_AREA),
        lambda photo: photo[2:, 2:],
    ],
)
def test_a_changed_copy_is_found_across_splits(tmp_path, change):
    photos = {f"{'train' if seed < 8 else 'test'}/p{seed}": texture(seed, (160, 240)) for seed in range(12)}
    [problem] = repeats(tmp_path, photos | {"test/q": change(photos["train/p3"])})
    assert problem.file == "test/q.jpg (test) = train/p3.jpg (train)"
    assert "across splits" in problem.cause


def test_blank_photos_and_black_corners_make_no_duplicates(tmp_path):
    frame = cv2.warpAffine(
        np.ones((160, 160), np.uint8), cv2.getRotationMatrix2D((80, 80), 20, 1), (160, 160)
    )
    photos = {f"p{seed}": (texture(seed, (160, 160))[..., 0] // 5 + 180) * frame for seed in range(6)}
    assert repeats(tmp_path, photos | {"dark": frame * 0, "grey": frame * 0 + 99}) == []


def test_many_copies_give_one_line_each(tmp_path):
    photos = {f"p{number}": texture(number % 2) for number in range(150)}
    assert len(repeats(tmp_path, photos | {"p0 - Copy": texture(0)})) == 148


@pytest.mark.parametrize("level", [70, 190], ids=["dark", "pale"])
def test_a_mask_that_lies_beside_the_crack_is_named(tmp_path, level):
    crack = cv2.line(np.zeros((200, 300), np.uint8), (0, 20), (299, 70), 255, 4)
    for seed, (name, mask) in enumerate({"right": crack, "wrong": crack[::-1].copy()}.items()):
        wall = np.random.default_rng(seed).normal(130, 8, crack.shape).astype(np.uint8)
        save(tmp_path / f"{name}.jpg", np.where(crack, np.uint8(level), wall))
        save(tmp_path / f"{name}_mask.png", mask)
    problems = audit_set(open_dataset(tmp_path)).problems
    assert [problem.file for problem in problems if "nothing shows" in problem.cause] == ["wrong.jpg"]


def test_the_one_wrong_mask_in_cfd_is_named(public_data):
    problems = audit_set(open_dataset(public_data / "cfd")).problems
    assert [problem.file for problem in problems if "nothing shows" in problem.cause] == ["image/042.jpg"]


def test_the_near_duplicates_in_phinet_are_found(public_data):
    problems = audit_set(open_dataset(public_data / "phinet")).problems
    across = [problem.file for problem in problems if "across splits" in problem.cause]
    assert 14 <= len(across) <= 18
    assert "JPEGImages/2022_786.jpg (val) = JPEGImages/2022_508.jpg (train)" in across  # a shifted retake
