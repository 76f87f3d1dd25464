"""Training a study's rows: here and one by one, or as jobs of submitit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from cbsnet.cli.config import Config, build
from cbsnet.cli.console import console
from cbsnet.cli.launcher import launch_all
from cbsnet.cli.study_plan import RowPlan
from cbsnet.cli.train import starting_model, train, train_config
from cbsnet.errors import UserError
from cbsnet.inference.model_info import model_path
from cbsnet.studies.comparison.keys import files_key, key_of
from cbsnet.studies.comparison.results import Result, Trial
from cbsnet.training.run_data import SavedSplit
from cbsnet.training.run_folder import RunFolder, flatten, read_json, without_places

# How a run is computed. Precision is not among them, as it changes the result.
_NOT_IN_KEY = {
    "run_dir",
    *(f"trainer.{name}" for name in ("accelerator", "devices", "num_nodes", "workers", "checkpoint_minutes")),
}


@dataclass(frozen=True)
class _Job:
    result: Result
    trial: Trial
    run: RunFolder
    overrides: list[str]


@dataclass(frozen=True)
class Runs:
    """Each run lies in `folder`, under a key from its config and the content of its data and weights."""

    folder: Path
    split: SavedSplit
    data_key: str

    def train(self, rows: Sequence[RowPlan], launcher: Sequence[str]) -> list[Result]:
        results, jobs = [], []
        for plan in rows:
            results.append(result := Result(plan.key, plan.row, predictions=plan.predictions))
            if plan.row.method == "trained":
                with result.noting_failure():
                    jobs += self._jobs(plan, result)
            elif plan.row.method == "edges" or plan.predictions:
                result.trials = [Trial()]
        # Every row gets its first seed before any gets a second.
        jobs.sort(key=lambda job: job.result.trials.index(job.trial))
        due = {job.run.path: job for job in jobs if not job.run.metrics.exists()}
        console.print(f"Runs: {len(due)} to train, {len(jobs) - len(due)} to reuse, in {self.folder}")
        if launcher and due:
            works = [partial(_train_in_turn, job.run.path, job.overrides) for job in due.values()]
            outcomes = dict(zip(due, launch_all(works, launcher, self.folder / "launcher"), strict=True))
        else:
            outcomes = {
                path: partial(_train_here, job, n, len(due)) for n, (path, job) in enumerate(due.items(), 1)
            }
        for job in jobs:
            with job.result.noting_failure(job.trial):
                if not job.run.metrics.exists():
                    outcomes[job.run.path]()
                self._finish(job.run)
        return results

    def _jobs(self, plan: RowPlan, result: Result) -> list[_Job]:
        config, overrides = train_config(plan.overrides), plan.overrides
        pretrained = config["model"].get("pretrained")
        if config["trainer"].get("start_from"):
            result.no_imagenet = "The weights are those of trainer.start_from."
        elif not pretrained:
            result.no_imagenet = "The config has model.pretrained=false."
        elif pretrained is True and not all(self._run(config, seed).metrics.exists() for seed in plan.seeds):
            result.no_imagenet = _why_no_weights(config)
            if result.no_imagenet:
                console.print(f"{plan.row.label} goes without. {result.no_imagenet}", style="yellow")
                config["model"]["pretrained"], overrides = False, [*overrides, "model.pretrained=false"]
        jobs = []
        for seed in plan.seeds:
            run = self._run(config, seed)
            if run.config.exists():
                run.follow(config)
            jobs.append(
                _Job(result, Trial(seed, run), run, [*overrides, f"seed={seed}", f"run_dir={run.path}"])
            )
        result.trials = [job.trial for job in jobs]
        return jobs

    def _run(self, config: Config, seed: int) -> RunFolder:
        weights = files_key(_weight_files(config))

        def under(config: Config, data: object) -> RunFolder:
            settings = {key: value for key, value in flatten(config) if key not in _NOT_IN_KEY}
            key = key_of(settings | {"seed": seed}, data, weights)
            return RunFolder(self.folder / f"{config['name']}-{key}")

        stored = under(config, self.split)  # as versions up to 0.2.0 named it, by the paths of its data
        return stored if stored.config.exists() else under(without_places(config), self.data_key)

    def _finish(self, run: RunFolder) -> None:
        if read_json(run.split) != self.split:
            raise UserError(f"The data changed while the study ran. Delete {run.path}, and start it again.")
        run.last_checkpoint.unlink(missing_ok=True)  # thrice the model's size, and of no more use


def _weight_files(config: Config) -> list[Path]:
    pretrained, start = config["model"].get("pretrained"), config["trainer"].get("start_from")
    files = [Path(pretrained)] if isinstance(pretrained, str) else []
    return files + ([model_path(starting_model(start))] if start else [])


def _train_here(job: _Job, number: int, count: int) -> None:
    console.print(f"\nRun {number} of {count}: {job.result.row.label}, seed {job.trial.seed}", style="bold")
    try:
        _train_in_turn(job.run.path, job.overrides)
    except Exception as error:
        console.print(f"This run failed, and the study goes on: {error}", style="red")
        raise


def _train_in_turn(path: Path, overrides: list[str]) -> None:
    with _turn_at(run := RunFolder(path)):
        if not run.metrics.exists():
            train(overrides)


def _turn_at(run: RunFolder) -> AbstractContextManager[object]:
    lock = FileLock(run.path / ".study-lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        console.print("Waiting for another study, which is training this run")
        return lock.acquire()


def _why_no_weights(config: Config) -> str | None:
    """A model that builds without the download, but not with it, fails for that alone."""
    try:
        build(config, "model", num_classes=2)
    except UserError as error:
        build(config, "model", num_classes=2, pretrained=False)
        return str(error).partition("\n")[0]
    return None
