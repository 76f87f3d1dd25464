import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from cbsnet.data.images import find_images, photo_size, read_photo
from cbsnet.errors import UserError
from tests.data.label_files import save, save_photo, texture


def difference(photo, expected):
    assert photo.shape == expected.shape
    assert photo.dtype == np.uint8
    return np.abs(photo.astype(int) - expected).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_photos_come_upright(tmp_path, suffix, orientation):
    with Image.open(save_photo(tmp_path / "reference.png", orientation=orientation)) as reference:
        upright = np.array(ImageOps.exif_transpose(reference))
        stored = reference.getexif().tobytes()
    path = save(
        tmp_path / f"桥 1.{suffix}", texture(), exif=stored, **{} if suffix == "tif" else {"quality": 95}
    )
    assert photo_size(path) == upright.shape[:2]
    assert difference(read_photo(path), upright) < 8


GREY = texture()[..., 0]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", Image.fromarray(GREY)),
        ("palette.gif", Image.fromarray(GREY)),
        ("opaque.png", Image.fromarray(GREY).convert("RGBA")),
        ("cmyk.jpg", Image.fromarray(GREY).convert("RGB").convert("CMYK")),
        ("16-bit.png", Image.fromarray(GREY.astype(np.uint16) * 257)),
        ("12-bit.tif", Image.fromarray(GREY.astype(np.uint16) * 16)),
        ("float.tif", Image.fromarray(GREY.astype(np.float32) / 255)),
    ],
)
def test_any_mode_gives_the_same_rgb(tmp_path, name, image):
    assert difference(read_photo(save(tmp_path / name, image)), np.dstack([GREY] * 3)) < 2


def test_transparent_pixels_are_white_not_a_dark_edge(tmp_path):
    assert (read_photo(save(tmp_path / "a.png", np.zeros((4, 4, 4), np.uint8))) == 255).all()


def test_a_drone_jpeg_gives_its_first_frame(tmp_path):
    preview = Image.fromarray(texture(1, (8, 8)))
    path = save(
        tmp_path / "a.jpg", texture(), format="MPO", save_all=True, append_images=[preview], quality=95
    )
    assert difference(read_photo(path), texture()) < 6


def test_broken_exif_does_not_hide_the_photo(tmp_path):
    path = save(tmp_path / "a.jpg", texture(), exif=b"Exif\0\0not a TIFF header", quality=95, dpi=(72, 72))
    assert difference(read_photo(path), texture()) < 6


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "empty"),
        (lambda content: b"<html>", "not an image"),
        (lambda content: content[: len(content) * 3 // 4], "cut off"),
    ],
)
@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "webp", "heic"])
def test_broken_files_are_named_with_the_cause(tmp_path, suffix, damage, cause):
    path = save(tmp_path / f"a.{suffix}", texture())
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=f"a.{suffix}: .*{cause}"):
        read_photo(path)


def test_the_pixel_limit_is_applied_from_the_header(tmp_path):
    def claiming(width, height):
        content = bytearray(save(tmp_path / "a.png", texture()).read_bytes())
        content[16:24] = struct.pack(">II", width, height)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
        (tmp_path / "a.png").write_bytes(content)
        return tmp_path / "a.png"

    assert photo_size(claiming(16384, 12288)) == (12288, 16384)
    with pytest.raises(UserError, match="30000×30000 is over the limit of 500 megapixels"):
        read_photo(claiming(30000, 30000))


def test_finding_images_skips_the_pictures_of_studies_and_reports(tmp_path):
    wanted = ["mine/report_files/a.jpg", "mine/study.jpg", "survey/labelme/copy.jpg"]
    study = ["out/study.json", "out/split.json", "out/figure-9.jpg", "out/photos/images/test/a.png"]
    survey = ["survey/.survey/survey.json", "survey/report_files/a/photo.jpg"]
    for name in [*wanted, "mine/study.json", *study, *survey]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
    assert len(find_images(tmp_path / "out/photos")) == 1


def test_finding_images_skips_what_systems_leave(tmp_path):
    wanted = ["B.JPG", "a.heic", "span 1/c.Png"]
    for name in [*wanted, "Thumbs.db", "._a.jpg", ".cache/d.jpg", "__MACOSX/e.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "span 1" / "loop").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
