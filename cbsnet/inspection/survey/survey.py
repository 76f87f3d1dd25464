"""A whole survey: every photo, and then the files that list them all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cbsnet.inspection.grades import GRADE_COLUMNS, graded
from cbsnet.inspection.outputs.photo import remove_photo_outputs, stored_result
from cbsnet.inspection.outputs.survey import write_survey_outputs
from cbsnet.inspection.records import COLUMNS, writing_rows
from cbsnet.inspection.results import PhotoResult, Summary
from cbsnet.inspection.survey.corrections import Corrections
from cbsnet.inspection.survey.folder import SurveyFolder
from cbsnet.inspection.survey.inspector import Inspector, Outcome, Settings
from cbsnet.inspection.survey.label_files import remove_if_untouched
from cbsnet.inspection.survey.overlap import overlapped
from cbsnet.inspection.survey.photos import SurveyPhoto
from cbsnet.inspection.survey.predictions import Predictions

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor


class Survey:
    """`folder` must be claimed for as long as the survey is used."""

    def __init__(
        self, folder: SurveyFolder, photos: Sequence[SurveyPhoto], predictor: "Predictor", settings: Settings
    ) -> None:
        self._folder, self._photos = folder, photos
        self.corrections = Corrections(folder, photos, predictor.classes)
        self._inspector = Inspector(
            folder=folder,
            settings=settings,
            predictor=predictor,
            predictions=Predictions(predictor, folder.predictions),
            corrections=self.corrections,
        )

    def inspect(self, announce: Callable[[Outcome], None]) -> list[Outcome]:
        """An outcome for each photo, in the photos' order."""
        inspector, by_photo = self._inspector, {}
        with overlapped(inspector.inspect, self._photos, inspector.predictions.cancel) as outcomes:
            for outcome in outcomes:
                by_photo[outcome.photo] = outcome
                announce(outcome)
        return [by_photo[photo] for photo in self._photos]

    def report(self, outcomes: Sequence[Outcome], summary: Summary) -> None:
        """Write the report and the tables, and remove the files of the photos that are not in them."""
        folder, stems = self._folder, [outcome.photo.stem for outcome in outcomes if outcome.facts]
        for stem in folder.stems_other_than(stems):
            folder.begin(stem)
            remove_photo_outputs(folder.path, stem)
            folder.mask_file(stem).unlink(missing_ok=True)
            remove_if_untouched(folder.label_file(stem))
            folder.forget(stem)

        failures = [
            *summary.failures,
            *((each.photo.name, each.failure) for each in outcomes if each.failure),
        ]
        with writing_rows(folder.table, (*COLUMNS, *GRADE_COLUMNS)) as write_rows:

            def results() -> Iterator[PhotoResult]:
                for stem in stems:
                    result = stored_result(folder.path, stem)
                    write_rows(graded(row, summary.rules) for row in result.rows)
                    yield result

            write_survey_outputs(folder.path, replace(summary, failures=sorted(failures)), results())
