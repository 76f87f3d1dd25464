"""What a photo's EXIF tells: its scale at a known distance, and when and where it was taken."""

import math
import struct
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from cbsnet.data.images import open_image
from measure import Scale

_FILM_DIAGONAL_MM = math.hypot(36, 24)
_MM_IN_UNIT = {2: 25.4, 3: 10, 4: 1}  # by FocalPlaneResolutionUnit
_FLAWED_EXIF = (KeyError, ValueError, TypeError, SyntaxError, ZeroDivisionError, struct.error)


def camera_scale(photo: Path, distance_mm: float) -> Scale:
    with open_image(photo) as image:
        size, tags = sorted(image.size), image.getexif().get_ifd(IFD.Exif)

    def number(tag: Base) -> float:
        value = float(tags.get(tag, 0))
        return value if value > 0 else 0  # cameras write 0, or 0/0, for "unknown"

    focal_mm, equivalent_mm = number(Base.FocalLength), number(Base.FocalLengthIn35mmFilm)
    taken = sorted([number(Base.ExifImageWidth), number(Base.ExifImageHeight)])
    taken = taken if all(taken) else [*size]
    if not math.isclose(taken[0] / taken[1], size[0] / size[1], rel_tol=0.01):
        raise ValueError("the photo was cropped, so its focal length gives no scale")
    if equivalent_mm:  # it survives resizing
        return Scale.from_camera(distance_mm, equivalent_mm * math.hypot(*size) / _FILM_DIAGONAL_MM, focal_mm)
    unit_mm = _MM_IN_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2), math.inf)
    if focal_px := focal_mm * number(Base.FocalPlaneXResolution) / unit_mm * size[1] / taken[1]:
        return Scale.from_camera(distance_mm, focal_px, focal_mm)
    raise ValueError("the photo's EXIF has neither a 35 mm focal length nor one with the sensor's resolution")


def time_taken(image: Image.Image) -> str:
    """By the camera's clock, or empty."""
    with suppress(*_FLAWED_EXIF):
        stated = _tags(image, IFD.Exif)[Base.DateTimeOriginal]
        return str(datetime.strptime(stated[:19], "%Y:%m:%d %H:%M:%S"))
    return ""


def position(image: Image.Image) -> tuple[float, float] | None:
    """Latitude and longitude in degrees. A camera without a fix writes zeros."""
    with suppress(*_FLAWED_EXIF):
        tags = _tags(image, IFD.GPSInfo)
        north = _degrees(*tags[GPS.GPSLatitude]) * (-1 if tags[GPS.GPSLatitudeRef][:1] == "S" else 1)
        east = _degrees(*tags[GPS.GPSLongitude]) * (-1 if tags[GPS.GPSLongitudeRef][:1] == "W" else 1)
        if (north or east) and abs(north) <= 90 and abs(east) <= 180:
            return north, east
    return None


def _tags(image: Image.Image, group: IFD) -> dict:
    """Pillow would decode a whole PNG to look for EXIF after its pixels."""
    return {} if image.format == "PNG" and "exif" not in image.info else image.getexif().get_ifd(group)


def _degrees(degrees: float, minutes: float, seconds: float) -> float:
    return round(float(degrees) + float(minutes) / 60 + float(seconds) / 3600, 7)
