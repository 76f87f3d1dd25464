"""A sample whose photo and labels are files."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cbsnet.data.classes import Numbering
from cbsnet.data.images import TURNS, decode_photo, turned
from cbsnet.data.readers.reading import Marks, PhotoFile
from cbsnet.data.sample import Instance, Mask, Photo, Sample, short_hash

_FINGERPRINT_BYTES = 16384  # from the middle of a file, which is enough, and spares reading gigabytes


@lru_cache(maxsize=1024)  # a COCO file labels thousands of photos, and the names of several may alternate
def _file_hash(path: Path, _modified: int) -> str:
    return short_hash(path.read_bytes())


@dataclass(frozen=True, kw_only=True)
class FileSample(Sample):
    file: str  # the photo's path below the set's folder
    photo_file: PhotoFile
    label_file: Path
    marks: Marks
    numbering: Numbering
    turn: int  # the EXIF orientation that sets its labels upright

    def photo(self) -> Photo:
        with self.photo_file.open() as image:
            return decode_photo(image)

    def mask(self) -> Mask:
        return turned(self.marks.mask(self.numbering), self.turn)

    def instances(self) -> list[Instance]:
        return [self._upright(instance) for instance in self.marks.instances(self.numbering)]

    def fingerprint(self) -> str:
        length = self.photo_file.path.stat().st_size
        with self.photo_file.path.open("rb") as file:
            file.seek(length // 2)
            return short_hash(b"%d " % length + file.read(_FINGERPRINT_BYTES))

    def labels_fingerprint(self) -> str:
        return _file_hash(self.label_file, self.label_file.stat().st_mtime_ns)

    def pixel_counts(self) -> Mapping[int, int]:
        return self.marks.pixel_counts(self.numbering)

    def _upright(self, instance: Instance) -> Instance:
        swap, reverse_rows, reverse_columns = TURNS[self.turn]
        pixels = turned(instance.pixels.view("uint8"), self.turn).view("bool")
        top, left = (instance.left, instance.top) if swap else (instance.top, instance.left)
        top = self.size[0] - top - pixels.shape[0] if reverse_rows else top
        left = self.size[1] - left - pixels.shape[1] if reverse_columns else left
        return Instance(instance.class_id, top, left, pixels)
