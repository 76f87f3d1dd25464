"""The Labelme files in a survey that a person has changed, and the photo that each is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cbsnet.data.classes import Numbering, number_classes
from cbsnet.data.images import BadFile, find_files, turned
from cbsnet.data.readers import labelme, stamp
from cbsnet.data.readers.drawing import Drawing
from cbsnet.data.readers.outlines import Skipped
from cbsnet.data.readers.reading import PhotoFile, parsing
from cbsnet.data.readers.shapes import Shape
from cbsnet.data.sample import DEFAULT_CLASSES, IGNORE, Mask
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.inspection.survey.photos import SurveyPhoto

_LINE_WIDTH = 3  # px, as in training


@dataclass(frozen=True)
class _Correction:
    digest: str | None  # of the photo that it was begun on, if a survey began it
    stated_photo: Path


class Corrections:
    """`numbering` has the model's classes, and then any others that people drew."""

    def __init__(self, folder: SurveyFolder, photos: Sequence[SurveyPhoto], classes: Sequence[str]) -> None:
        self._folder, self.warnings = folder, list[str]()
        self._found: dict[Path, _Correction] = {}
        self._damaged: dict[Path, str] = {}
        labels: set[str] = set()
        for file in (file for file in find_files(folder.labelme) if file.suffix.lower() == ".json"):
            try:
                labels |= self._scan(file)
            except BadFile as failure:
                self._damaged[file] = failure.cause
        own = {folder.label_file(photo.stem) for photo in photos}
        self.unused = {*self._found, *self._damaged} - own
        self.numbering = _numbering(labels, classes)
        if new := [name for name in self.numbering.classes if name not in (*classes, *DEFAULT_CLASSES)]:
            self.warnings.append(f"Labels that are no known class are measured as areas: {', '.join(new)}")

    def _scan(self, file: Path) -> set[str]:
        with parsing(file):
            if stamp.is_untouched(document := labelme.read_document(file)):
                return set()
            shapes = labelme.read_shapes(file, document, _LINE_WIDTH)
            stated = labelme.stated_photo(file.resolve(), document)
            self._found[file] = _Correction(stamp.photo_digest(document), stated)
        self.warnings += [
            f"{file}: {where} ({shape.label!r}) {shape.cause}; skipped"
            for where, shape in shapes.items()
            if isinstance(shape, Skipped)
        ]
        return {shape.label for shape in shapes.values() if isinstance(shape, Shape)}

    def file_for(self, photo: SurveyPhoto, digest: str) -> Path | None:
        """A correction also finds its photo after that was renamed or moved."""
        own = self._folder.label_file(photo.stem)
        if own in self._damaged:
            raise BadFile(own, f"{self._damaged[own]}; mend it, or delete it to use the model")
        if own in self._found and self._found[own].digest in (None, digest):
            return own
        path = photo.path.parent.resolve() / photo.path.name
        for file, found in self._found.items():
            if found.digest == digest or (found.digest is None and found.stated_photo == path):
                self.unused.discard(file)
                return file
        if own in self._found:
            raise BadFile(own, stamp.OTHER_PHOTO)
        return None

    def mask(self, file: Path, photo: Path) -> Mask:
        stored = PhotoFile.at(photo)
        with parsing(file):
            document = labelme.read_document(file)
            shapes = labelme.read_shapes(file, document, _LINE_WIDTH).values()
            size = labelme.frame(document, stored, shapes)
            if size not in (stored.size, stored.stored_size):
                sizes = f"is {size[1]}×{size[0]} but the photo is {stored.size[1]}×{stored.size[0]}"
                raise BadFile(file, f"the image that it labels {sizes}")
            mask = Drawing(size, tuple(each for each in shapes if isinstance(each, Shape))).mask(
                self.numbering
            )
        mask[mask == IGNORE] = 0
        return mask if size == stored.size else turned(mask, stored.orientation)


def _numbering(labels: set[str], classes: Sequence[str]) -> Numbering:
    further = number_classes(labels - number_classes(labels, classes, {}).numbers.keys(), None, {})
    added = [further.classes[number] for number in sorted(set(further.numbers.values()))]
    return number_classes(labels, [*classes, *added], {})
