"""The Labelme files in a survey that a person has changed, and the photo that each is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cbsnet.data.classes import Numbering, number_classes
from cbsnet.data.images import BadFile, find_files, turned
from cbsnet.data.readers import labelme, stamp
from cbsnet.data.readers.drawing import Drawing
from cbsnet.data.readers.outlines import Skipped
from cbsnet.data.readers.reading import PhotoFile, parsing
from cbsnet.data.readers.shapes import Figure, Shape
from cbsnet.data.sample import DEFAULT_CLASSES, IGNORE, Mask, Photo
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.inspection.survey.photos import SurveyPhoto
from measure import grey

_LINE_WIDTH = 3  # px, as in training
_TURNS_BACK = {6: 8, 8: 6}  # the other EXIF orientations undo themselves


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

    def mask(self, file: Path, path: Path, photo: Photo) -> Mask:
        stored = PhotoFile.at(path)
        with parsing(file):
            document = labelme.read_document(file)
            read = labelme.read_shapes(file, document, _LINE_WIDTH).values()
            shapes = tuple(each for each in read if isinstance(each, Shape))
            size = labelme.frame(document, stored, shapes)
            if size not in (stored.size, stored.stored_size):
                sizes = f"is {size[1]}×{size[0]} but the photo is {stored.size[1]}×{stored.size[0]}"
                raise BadFile(file, f"the image that it labels {sizes}")
            mask = Drawing(size, shapes).mask(self.numbering)
        turn = 1 if size == stored.size else stored.orientation
        self._widen_lines(mask, shapes, turned(photo, _TURNS_BACK.get(turn, turn)))
        mask[mask == IGNORE] = 0
        return turned(mask, turn)

    def _widen_lines(self, mask: Mask, shapes: Sequence[Shape], photo: Photo) -> None:
        """A thin line in a gaping crack would be measured as a hairline."""
        lines = [
            (shape.points, number)
            for shape in shapes
            if isinstance(shape, Figure) and shape.kind == "line"
            if (number := self.numbering.numbers[shape.label]) != IGNORE
            if self.numbering.classes[number] == "crack"
        ]
        if lines:
            levels, gaps = grey.to_grey(photo), np.zeros_like(mask)
            for points, number in lines:
                spans = grey.gaping_spans(levels, points.astype(float))
                cv2.polylines(gaps, list(spans.round().astype(np.int32)), False, number, 2)
            np.copyto(mask, gaps, where=mask == 0)


def _numbering(labels: set[str], classes: Sequence[str]) -> Numbering:
    further = number_classes(labels - number_classes(labels, classes, {}).numbers.keys(), None, {})
    added = [further.classes[number] for number in sorted(set(further.numbers.values()))]
    return number_classes(labels, [*classes, *added], {})
