"""From each kind of row to its predictions, and through the bench to its results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from rich.progress import Progress
from torch import nn

from cbsnet.data.overview import crack_number
from cbsnet.errors import UserError
from cbsnet.hardware import fastest_memory_format
from cbsnet.inference.model_file import load_model
from cbsnet.models.edges import edge_mask
from cbsnet.studies.comparison.bench import Bench, Scoring
from cbsnet.studies.comparison.keys import files_key, key_of
from cbsnet.studies.comparison.outside import Predict, open_predictions, prediction_files
from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.comparison.results import Result, Trial
from cbsnet.training.instance import InstanceTask
from cbsnet.training.processes import Processes
from cbsnet.training.run_folder import RunFolder
from cbsnet.training.semantic import SemanticTask
from cbsnet.training.task import Task


@dataclass(frozen=True, kw_only=True)
class Scorer:
    bench: Bench
    sets: Sequence[PhotoSet]
    processes: Processes
    runs_dir: Path
    outside_threshold: float

    def score(self, result: Result, progress: Progress) -> None:
        for trial in result.trials:
            with result.noting_failure(trial):
                trial.scorings = self._scorings(result, trial, progress)

    def time(self, result: Result, size: int, images: int) -> None:
        """Speed does not depend on the seed, so the first trial is timed for all."""
        if result.trials and (run := result.trials[0].run):
            with result.noting_failure():
                result.trials[0].fps = self.bench.fps(run.path, lambda: self._load(run)[0], size, images)

    def _scorings(self, result: Result, trial: Trial, progress: Progress) -> dict[str, Scoring]:
        if result.row.method == "outside":
            given = [
                (result.predictions[each.name], each) for each in self.sets if each.name in result.predictions
            ]
            return {photos.name: self._score_outside(path, photos, progress) for path, photos in given}
        home = trial.run.path if trial.run else self.runs_dir / "edges"
        start = cache(partial(self._trained, trial.run)) if trial.run else self._edges
        return {photos.name: self.bench.score(home, photos, start, progress) for photos in self.sets}

    def _score_outside(self, path: Path, photos: PhotoSet, progress: Progress) -> Scoring:
        home = self.runs_dir / f"outside-{key_of(files_key(prediction_files(path)), self.outside_threshold)}"
        start = partial(open_predictions, path, photos, self.bench.classes, self.outside_threshold)
        return self.bench.score(home, photos, start, progress)

    def _load(self, run: RunFolder) -> tuple[nn.Module, Task]:
        (network, info), device = load_model(run.path), self.processes.fabric.device
        network.to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]
        return network, (InstanceTask if info.kind == InstanceTask.kind else SemanticTask)(info)

    def _trained(self, run: RunFolder) -> Predict:
        network, task = self._load(run)
        return lambda example: task.predict(network, example, self.processes.dtype)

    def _edges(self) -> Predict:
        if (crack := crack_number(self.bench.classes)) is None:
            raise UserError("It finds cracks, and this data has no class of that name.")
        return lambda example: edge_mask(example.photo) * crack
