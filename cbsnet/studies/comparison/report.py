"""A study's results as tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.comparison.results import Result
from cbsnet.studies.comparison.study import MEASURES, Study, TableSpec, split_column
from cbsnet.studies.tables import Cell, Column, Table
from measure import CRACK_TYPES

_BY_CLASS = ("iou", "cpa", "cpre", "f1")


def heading(column: str) -> str:
    photos, measure = split_column(column)
    name, _, part = measure.partition(".")
    return f"{MEASURES[name].name} {part}".strip() + (f", {photos}" if photos else "")


@dataclass(frozen=True, kw_only=True)
class Report:
    study: Study
    results: Sequence[Result]
    classes: Sequence[str]
    resize: int | None
    main_sets: Sequence[PhotoSet]  # of the columns that name none: the test photos, or other data sets
    synthetic: bool
    conditions: Sequence[str]

    @property
    def scored(self) -> list[Result]:
        return [result for result in self.results if result.trials]

    def titled(self, title: str) -> str:
        return f"{title}, on synthetic data" if self.synthetic else title

    def table(self, spec: TableSpec) -> Table:
        ours = [column for named in spec.columns for column in self._expanded(named)]
        quoted = [key for result in self.scored for key in result.row.paper]
        theirs = dict.fromkeys(
            key for named in spec.columns for key in quoted if f"{key}.".startswith(f"{named}.")
        )
        about = [
            (photos, result, self._about(result, photos))
            for photos in self.main_sets
            for result in self.scored
        ]
        rows: list[list[Cell]] = [
            [
                *labels.values(),
                *(result.values(column, photos.name) for column in ours),
                *map(result.row.paper.get, theirs),
            ]
            for photos, result, labels in about
        ]
        columns = [Column(name) for name in about[0][2]]
        columns += [Column(heading(column), _decimals(column)) for column in ours]
        columns += [Column(heading(column), paper=True) for column in theirs]
        notes = [*self.conditions, *self.notes_on_rows(), *self.study.notes]
        return Table(self.titled(spec.title), columns, rows, notes)

    def _expanded(self, column: str) -> Sequence[str]:
        measure = split_column(column)[1]
        parts = self.classes[1:] if measure in _BY_CLASS else CRACK_TYPES if measure == "type_ap50" else ()
        return [f"{column}.{part}" for part in parts] or [column]

    def _about(self, result: Result, photos: PhotoSet) -> dict[str, str]:
        """The columns of text. Those that would say the same of every row are left out."""
        about = {self.study.row_heading: result.row.label}
        is_trained = result.row.method == "trained"
        if photos.name != "test":
            about["Scored on"] = photos.name
        if any(each.no_imagenet for each in self.scored):
            about["ImageNet"] = "" if not is_trained else "no" if result.no_imagenet else "yes"
        if (
            len({str([trial.seed for trial in each.trials]) for each in self.scored if each.trials[0].run})
            > 1
        ):
            about["Seeds"] = " ".join(str(trial.seed) for trial in result.trials if is_trained)
        return about

    def notes_on_rows(self) -> Iterator[str]:
        lacking = defaultdict(list)
        for result in self.results:
            yield from result.failures
            if result.trials and result.no_imagenet:
                lacking[result.no_imagenet].append(result.row.label)
            if not result.trials and not result.failures:
                yield f"{result.row.label} is left out. Add it with row.{result.key}.predictions=PATH."
        for cause, labels in lacking.items():
            who = "every row" if len(labels) == len(self.scored) > 1 else "; ".join(labels)
            yield f"Trained without ImageNet weights: {who}. {cause}"


def _decimals(column: str) -> int:
    return MEASURES[split_column(column)[1].partition(".")[0]].decimals
