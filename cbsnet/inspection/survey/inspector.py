"""One photo of a survey, from its file to its outputs."""

import errno
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cbsnet.data.images import BadFile, open_image, read_photo
from cbsnet.data.palette import write_mask
from cbsnet.data.readers.stamp import file_digest
from cbsnet.data.sample import Photo
from cbsnet.errors import UserError
from cbsnet.inspection import camera
from cbsnet.inspection.cleaning import clean_mask
from cbsnet.inspection.defects import measure_defects
from cbsnet.inspection.outputs.photo import stored_result, write_photo_outputs
from cbsnet.inspection.results import PhotoFacts, PhotoResult
from cbsnet.inspection.scale_table import ScaleTable, hint_for
from cbsnet.inspection.scales import ScaleHint
from cbsnet.inspection.survey import label_files
from cbsnet.inspection.survey.corrections import Corrections
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.inspection.survey.keys import key_of
from cbsnet.inspection.survey.limits import refuse_crowded
from cbsnet.inspection.survey.markers import rub_out_markers
from cbsnet.inspection.survey.overlap import PixelBudget
from cbsnet.inspection.survey.photos import SurveyPhoto
from cbsnet.inspection.survey.polygons import labelme_shapes
from cbsnet.inspection.survey.predictions import Predictions

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor


@dataclass(frozen=True, kw_only=True)
class Settings:
    hint: ScaleHint  # for the photos that the table leaves out
    table: ScaleTable | None = None
    axis_degrees: float = 0
    gps: bool = False


@dataclass(frozen=True)
class Outcome:
    """No pixels and no geometry, as a survey keeps one for each photo."""

    photo: SurveyPhoto
    facts: PhotoFacts | None = None  # None if it failed
    defects: int = 0
    reused: bool = False
    failure: str = ""


@dataclass(frozen=True, kw_only=True)
class _Sources:
    """All that a photo's result is made from, apart from the model and the settings."""

    digest: str
    correction: Path | None
    hint: ScaleHint
    image_path: str  # for its Labelme file


@dataclass(frozen=True, kw_only=True)
class Inspector:
    folder: SurveyFolder
    settings: Settings
    predictor: "Predictor"
    predictions: Predictions
    corrections: Corrections
    budget: PixelBudget = field(default_factory=PixelBudget)

    def inspect(self, photo: SurveyPhoto) -> Outcome:
        """A fault of one photo becomes its outcome. One of the disk, which all would meet, is raised."""
        try:
            return self._inspect(photo)
        except BadFile as failure:
            other = "" if failure.path == photo.path else f"{failure.path.name}: "
            return Outcome(photo, failure=other + failure.cause)
        except UserError as error:
            return Outcome(photo, failure=str(error))
        except MemoryError:
            return Outcome(photo, failure="there is not enough memory for it")
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            return Outcome(photo, failure="its name is too long for the files that are named after it")
        except CancelledError:
            raise
        except Exception as error:
            return Outcome(photo, failure=f"cbsnet failed on it, which is a bug: {error!r}")

    def _inspect(self, photo: SurveyPhoto) -> Outcome:
        digest = file_digest(photo.path)
        correction, why_no_scale = self.corrections.file_for(photo, digest), ""
        try:
            hint = hint_for(photo.name, self.settings.table, self.settings.hint)
        except ValueError as error:
            hint, why_no_scale = ScaleHint(), str(error)
        with open_image(photo.path) as image:
            path = label_files.image_path(self.folder.label_file(photo.stem), photo.path, image)
            sources = _Sources(digest=digest, correction=correction, hint=hint, image_path=path)
            facts = PhotoFacts(
                name=photo.name,
                stem=photo.stem,
                size=(image.height, image.width),
                why_no_scale=why_no_scale,
                corrected=correction is not None,
                position=camera.position(image) if self.settings.gps else None,
                taken=camera.time_taken(image),
            )
        key = self._key(facts, sources)
        if result := self._finished(photo.stem, key, correction):
            return Outcome(photo, result.photo, len(result.rows), reused=True)
        with self.budget.holding(facts.size[0] * facts.size[1]):
            result = self._measure(photo.path, read_photo(photo.path), facts, sources)
        self.folder.finish(photo.stem, key)
        return Outcome(photo, result.photo, len(result.rows))

    def _key(self, facts: PhotoFacts, sources: _Sources) -> str:
        if sources.correction:
            made_by = file_digest(sources.correction), self.corrections.numbering.classes
        else:
            made_by = self.predictor.fingerprint, (sources.image_path,)
        return key_of(facts, sources.digest, sources.hint, self.settings.axis_degrees, made_by)

    def _finished(self, stem: str, key: str, correction: Path | None) -> PhotoResult | None:
        if self.folder.is_finished(stem, key) and (correction or self.folder.label_file(stem)).exists():
            with suppress(BadFile):
                return stored_result(self.folder.path, stem)
        return None

    def _measure(self, path: Path, photo: Photo, facts: PhotoFacts, sources: _Sources) -> PhotoResult:
        facts = replace(facts, size=(photo.shape[0], photo.shape[1]))
        try:
            facts = replace(facts, scale=sources.hint.scale(facts.size, path, photo))
        except ValueError as error:
            facts = replace(facts, why_no_scale=str(error))
        if sources.correction:
            classes = self.corrections.numbering.classes
            mask = self.corrections.mask(sources.correction, path, photo)
        else:
            classes, mask = self.predictor.classes, self.predictions.mask(photo, sources.digest)
            rub_out_markers(mask, photo, facts.scale, sources.hint.marker_mm)
            mask = clean_mask(mask, classes)
        refuse_crowded(mask, classes)
        findings = measure_defects(
            mask, classes, photo, facts.scale, axis_degrees=self.settings.axis_degrees, whole_spalls=True
        )

        self.folder.begin(facts.stem)
        result = write_photo_outputs(self.folder.path, facts, photo, findings)
        write_mask(self.folder.mask_file(facts.stem), mask)
        labels = self.folder.label_file(facts.stem)
        if sources.correction:  # it may have another name, and training must not find the photo twice
            label_files.remove_if_untouched(labels)
        else:
            sought = [name for name in classes[1:] if name not in self.predictor.info.untaught]
            shapes = labelme_shapes(findings, mask)
            label_files.write_label_file(labels, sources.image_path, photo, sources.digest, sought, shapes)
        return result
