"""`cbsnet compare` and `cbsnet ablate`: a study, from overrides to its tables and figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cbsnet.cli.config import checked
from cbsnet.cli.console import SOME_FAILED, console, error_console
from cbsnet.cli.data_config import open_run_data
from cbsnet.cli.study_photos import data_key, photo_sets
from cbsnet.cli.study_plan import Plan, plan_study
from cbsnet.cli.study_runs import Runs
from cbsnet.data.drawn import SMALLEST_SIZE
from cbsnet.errors import UserError
from cbsnet.studies.comparison.bench import Bench
from cbsnet.studies.comparison.export import export_photos
from cbsnet.studies.comparison.folder import StudyFolder
from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.comparison.report import Report
from cbsnet.studies.comparison.results import Result
from cbsnet.studies.comparison.scorer import Scorer
from cbsnet.studies.fps import hardware
from cbsnet.training.monitor import progress_bars
from cbsnet.training.processes import launch
from cbsnet.training.run_data import RunData, SavedSplit
from cbsnet.training.run_folder import dated_folder
from cbsnet.training.settings import InputSettings, TrainerSettings


def compare(overrides: Sequence[str]) -> None:
    plan = plan_study(overrides)
    trainer = checked(TrainerSettings, plan.shared["trainer"], "trainer")
    inputs = checked(InputSettings, plan.shared["input"], "input")
    timing, processes = _timing(plan), launch(replace(trainer, devices=1), batch_size=1)
    console.print(f"Study: {plan.study.title}", style="bold")
    data = open_run_data(plan.shared)
    split = data.new_split()
    own_key = data_key(plan.shared, data, split)
    main_sets, further_sets = photo_sets(plan, data, split, own_key)
    sets, budget = [*main_sets, *further_sets], _budget(plan, trainer, inputs, split)
    console.print(budget)
    bench = Bench(
        classes=data.classes,
        resize=inputs.size if inputs.mode == "resize" else None,
        instances=plan.study.instances,
        centreline_tolerance=plan.shared["task"]["centreline_tolerance"],
        hardware=f"{processes}; {hardware()}",
    )

    with StudyFolder(_study_dir(plan), plan.name, overrides) as folder:
        console.print(f"Study folder: {folder.path}")
        if plan.settings.export:
            _export(folder.path / "photos", data, split, sets)
            return folder.write_split(split)
        runs = Runs(Path(plan.settings.runs or folder.path / "runs"), split, own_key)
        results = runs.train(plan.rows, plan.launcher)
        scorer = Scorer(
            bench=bench,
            sets=sets,
            processes=processes,
            runs_dir=runs.folder,
            outside_threshold=plan.settings.outside_threshold,
        )
        _measure(results, scorer, timing)
        report = Report(
            study=plan.study,
            results=results,
            classes=data.classes,
            resize=bench.resize,
            main_sets=main_sets,
            synthetic=data.synthetic or any(each.synthetic for each in sets),
            conditions=[_data(data, split, sets), budget, *_machine(plan, str(processes), timing)],
        )
        return _finish(report, split, folder)


def _timing(plan: Plan) -> tuple[int, int] | None:
    """The side and the number of the photos that FPS is taken on, if the study has that column."""
    defaults = (SMALLEST_SIZE, 3) if plan.shared["budget"]["name"] == "smoke" else (512, 100)
    given = plan.settings.timing["size"], plan.settings.timing["images"]
    size, images = (
        default if value is None else value for value, default in zip(given, defaults, strict=True)
    )
    if size < SMALLEST_SIZE or images < 1:
        raise UserError(f"timing.size must be at least {SMALLEST_SIZE}, and timing.images at least 1.")
    return (size, images) if "fps" in plan.study.measures else None


def _study_dir(plan: Plan) -> Path:
    if plan.settings.run_dir:
        return Path(plan.settings.run_dir)
    return dated_folder(plan.name)


def _export(folder: Path, data: RunData, split: SavedSplit, sets: Sequence[PhotoSet]) -> None:
    if folder.exists():
        raise UserError(f"{folder} is there already. Delete it to write it again.")
    parts = {each.name: each.samples for each in sets}
    parts |= {"train": data.part(split, "train"), "val": data.part(split, "val")}
    with progress_bars(console) as progress:
        export_photos(folder, parts, data.classes, progress)
    console.print(f"The photos and labels are in {folder}: {', '.join(parts)}.")


def _measure(results: Sequence[Result], scorer: Scorer, timing: tuple[int, int] | None) -> None:
    """The timings come last and together, so that they find the machine in the same state."""
    console.print()
    for result in results:
        if result.trials:
            runs = ", ".join(str(trial.run.path) for trial in result.trials if trial.run)
            console.print(f"Scoring {result.row.label}" + (f": {runs}" if runs else ""))
            with progress_bars(console) as progress:
                scorer.score(result, progress)
    if timing:
        console.print("Timing the rows")
        for result in results:
            scorer.time(result, *timing)


def _data(data: RunData, split: SavedSplit, sets: Sequence[PhotoSet]) -> str:
    trained = f"{len(split['train'])} photos of {data.name}" + (" (synthetic)" if data.synthetic else "")
    return f"Trained on {trained}. Scored on {'; '.join(each.description for each in sets)}. Scores are in %."


def _budget(plan: Plan, trainer: TrainerSettings, inputs: InputSettings, split: SavedSplit) -> str:
    name, steps = plan.shared["budget"]["name"], trainer.total_steps(len(split["train"]))
    shown = "photos resized to" if inputs.mode == "resize" else "crops of at most"
    seeds = ", ".join(map(str, plan.settings.seeds))
    sentences = [
        f"Budget: {name}, {steps} steps of {trainer.batch_size} {shown} {inputs.size} px.",
        f"Seeds: {seeds}." if len(plan.settings.seeds) > 1 else f"Seed: {seeds}.",
        *(["At this budget the scores mean nothing."] if name == "smoke" else []),
        *([f"Overrides: {', '.join(plan.changes)}."] if plan.changes else []),
    ]
    return " ".join(sentences)


def _machine(plan: Plan, scored_on: str, timing: tuple[int, int] | None) -> Iterator[str]:
    yield f"Scores were computed on {scored_on}. The machine: {hardware()}."
    if timing:
        size, images = timing
        yield f"FPS is of the network alone, on {images} photos of {size} × {size} px, one at a time."


def _finish(report: Report, split: SavedSplit, folder: StudyFolder) -> None:
    failures = [failure for result in report.results for failure in result.failures]
    if not report.scored:
        raise UserError("\n  ".join(["No row has a result.", *report.notes_on_rows()]))
    folder.write_split(split)  # not sooner, or a study that stops would leave it beside older tables
    (main, *others), undrawn = folder.write(report)
    for table in (*others[::-1], main):
        replace(table, notes=table.notes if table is main else ()).print(console)
    for title in undrawn:
        console.print(f"These photos and seeds give nothing to draw for: {title}", style="yellow")
    console.print(f"\nThe tables and figures are in {folder.path}")
    if failures:
        error_console.print("\n".join(failures), style="red")
        raise SystemExit(SOME_FAILED)
