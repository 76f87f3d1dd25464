"""`cbsnet inspect`."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import cbsnet
from cbsnet.cli import measure
from cbsnet.cli.console import SOME_FAILED, console, error_console, plain_errors
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.inspection.survey.inspector import Outcome
    from cbsnet.inspection.survey.photos import Found

_NAMED = 5  # files in one message


@plain_errors()
def inspect(
    photos: Annotated[list[Path], Argument(help="Photos, or folders of them.", show_default=False)],
    out: Annotated[Path, Option(metavar="DIR", help="Gets report.html, defects.csv, masks and more.")],
    model: Annotated[
        Path | None, Option(metavar="RUN_OR_FILE", help="A run or a model file.", show_default="bundled")
    ] = None,
    mm_per_px: measure.MmPerPx = None,
    points: measure.Points = None,
    marker_mm: measure.MarkerMm = None,
    distance_mm: measure.DistanceMm = None,
    scales: measure.Scales = None,
    axis: measure.Axis = 0,
    rules: Annotated[
        str | None,
        Option(
            metavar="NAME_OR_FILE",
            help="What defects are graded by: built-in rules, a file, or a crack width such as 0.3mm.",
            show_default="aashto-reinforced",
        ),
    ] = None,
    gps: Annotated[bool, Option("--gps", help="Put each photo's position in the outputs.")] = False,
) -> None:
    """Find, measure and grade the defects in photos, and write a report.

    The same command carries on where it stopped, and uses what you have corrected in DIR/labelme.
    """
    from cbsnet.inspection.outputs.places import REPORT
    from cbsnet.inspection.results import ModelFacts, Summary
    from cbsnet.inspection.rules import DEFAULT_RULES, load_rules
    from cbsnet.inspection.scale_table import ScaleTable
    from cbsnet.inspection.survey.folder import SurveyFolder
    from cbsnet.inspection.survey.inspector import Settings
    from cbsnet.inspection.survey.survey import Survey

    hint, grading = (
        measure.scale_hint(mm_per_px, points, marker_mm, distance_mm),
        load_rules(rules or DEFAULT_RULES),
    )
    measure.check_axis(axis)
    found = _find(photos)
    table = ScaleTable(scales, [photo.name for photo in found.photos]) if scales else None
    if table and table.unused:
        console.print(f"Rows of {scales} that fit no photo: {_some(table.unused)}")
    predictor, folder = cbsnet.load(model), SurveyFolder(out)
    gc.freeze()  # outlines are many small lists, and each collection would walk through all the libraries
    used = ModelFacts(
        name=model.resolve().name if model else "the bundled model",
        fingerprint=predictor.fingerprint,
        runtime=predictor.runtime,
        bundled=model is None,
    )
    others = [Path(given) for given in (model, scales, rules) if given and Path(given).exists()]
    with folder.claimed([*photos, *(photo.path for photo in found.photos), *others]):
        console.print(f"Photos: {len(found.photos)}, with {used.name} on {used.runtime}")
        settings = Settings(hint=hint, table=table, axis_degrees=axis, gps=gps)
        survey = Survey(folder, found.photos, predictor, settings)
        measure.complain(survey.corrections.warnings)
        with _progress(len(found.photos)) as announce:
            outcomes = survey.inspect(announce)
        if not any(outcome.facts for outcome in outcomes):
            raise UserError("no photo could be inspected")
        if unused := sorted(map(str, survey.corrections.unused)):
            console.print(f"Corrections that fit no photo given, and are kept: {_some(unused)}")
        survey.report(
            outcomes, Summary(title=_title(photos), model=used, rules=grading, failures=found.failures)
        )
    is_whole = _sum_up(outcomes, len(found.failures))
    console.print(f"The report is {out / REPORT}")
    if not is_whole:
        raise typer.Exit(SOME_FAILED)


def _find(paths: Sequence[Path]) -> "Found":
    from cbsnet.inspection.survey.photos import find_photos

    found = find_photos(paths)
    if found.passed_over:
        console.print(f"Passed over, as no photos or as their RAW twins: {_some(found.passed_over)}")
    measure.complain(f"{name}: {cause}" for name, cause in found.failures)
    if not found.photos:
        raise UserError("found no photos")
    return found


def _title(paths: Sequence[Path]) -> str:
    folders = ((path if path.is_dir() else path.parent).resolve().name for path in paths if path.exists())
    return _some(list(dict.fromkeys(folders)))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


@contextmanager
def _progress(total: int) -> Iterator[Callable[["Outcome"], None]]:
    """A bar in a terminal, and a line for each photo in a log."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "Inspecting", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    bar = Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=300
    )
    task_id, reused = bar.add_task("", total=total), 0

    def announce(outcome: "Outcome") -> None:
        nonlocal reused
        name, task = outcome.photo.name, bar.tasks[0]
        if outcome.reused:  # it took no time, and says nothing of the time that is left
            reused += 1
            bar.update(task_id, total=total - reused)
        else:
            bar.advance(task_id)
        if outcome.facts is None:
            error_console.print(f"{name}: {outcome.failure}", style="red")
        elif outcome.facts.why_no_scale:
            error_console.print(
                f"{name}: measured in pixels only, as {outcome.facts.why_no_scale}", style="red"
            )
        elif not console.is_terminal and not outcome.reused:
            left = f", {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            console.print(f"[{task.completed + reused:.0f}/{total}{left}] {name}: defects: {outcome.defects}")

    with bar:
        yield announce


def _sum_up(outcomes: Sequence["Outcome"], other_failures: int) -> bool:
    """Whether all was done, with the scale that was asked for."""
    done = [outcome.facts for outcome in outcomes if outcome.facts]
    failed, unscaled = (
        len(outcomes) - len(done) + other_failures,
        sum(bool(each.why_no_scale) for each in done),
    )
    counts = {
        "Finished earlier": sum(outcome.reused for outcome in outcomes),
        "Corrected": sum(each.corrected for each in done),
        "Without their scale": unscaled,
        "Failed": failed,
    }
    lead = f"Defects: {sum(outcome.defects for outcome in outcomes)}. Photos inspected: {len(done)}."
    console.print(lead, *(f"{words}: {count}." for words, count in counts.items() if count))
    if not any(each.scale for each in done):
        console.print("With no scale, sizes are in pixels and nothing is graded.")
    return not (failed or unscaled)
