import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from pytest import approx

from cbsnet.inspection.camera import camera_scale

SENSOR = {  # 36 × 24 mm
    "FocalLength": 50.0,
    "FocalPlaneXResolution": 600 / 3.6,
    "FocalPlaneResolutionUnit": 3,
    "ExifImageWidth": 600,
    "ExifImageHeight": 400,
}


def photo(folder, size, tags):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base[name]: value for name, value in tags.items()}
    Image.new("L", size).save(folder / "a.jpg", exif=exif)
    return folder / "a.jpg"


@pytest.mark.parametrize("tags", [SENSOR, {"FocalLength": 50.0, "FocalLengthIn35mmFilm": 50}])
@pytest.mark.parametrize("size", [(600, 400), (200, 300)])
def test_a_50_mm_lens_at_1050_mm_sees_20_times_its_sensor(tmp_path, size, tags):
    assert camera_scale(photo(tmp_path, size, tags), 1050).matrix[0, 0] * max(size) == approx(20 * 36)


@pytest.mark.parametrize(
    ("size", "tags", "distance", "cause"),
    [
        ((600, 400), {"FocalLength": 50.0}, 1000, "EXIF has neither"),
        ((400, 400), SENSOR, 1000, "cropped"),
        ((600, 400), SENSOR, 1.5, "in metres"),
    ],
)
def test_millimetres_are_never_guessed(tmp_path, size, tags, distance, cause):
    with pytest.raises(ValueError, match=cause):
        camera_scale(photo(tmp_path, size, tags), distance)
