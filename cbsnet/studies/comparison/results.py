"""What a study has found out about each of its rows."""

import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cbsnet.errors import UserError
from cbsnet.studies.comparison.bench import Scoring
from cbsnet.studies.comparison.study import MEASURES, Row, split_column
from cbsnet.training.run_folder import RunFolder, flatten, read_json

Curve = NDArray[np.float64]  # steps, and a value at each

_LAST_STEPS = 0.1  # the share of a run over which its final training loss is averaged


@dataclass
class Trial:
    """A row with one seed. Rows that are not trained here have a single trial, without seed or run."""

    seed: int | None = None
    run: RunFolder | None = None
    scorings: dict[str, Scoring] = field(default_factory=dict)  # by the name of the photos
    fps: float | None = None

    def curves(self) -> dict[str, Curve]:
        """`train/loss`, `val/loss` and `val/merit`."""
        if self.run is None:
            return {}
        history = {name: np.transpose(points) for name, points in read_json(self.run.history).items()}
        terms = np.array([history.pop(name) for name in list(history) if name.startswith("train/")])
        return history | {"train/loss": np.array([terms[0, 0], terms[:, 1].sum(axis=0)])}

    def value(self, photos: str, measure: str) -> float | None:
        if measure == "fps":
            return self.fps
        if self.run and measure == "val_loss":
            return float(self.curves()["val/loss"][1, -1])
        if self.run and measure == "train_loss":
            steps, losses = self.curves()["train/loss"]
            return float(losses[steps > (1 - _LAST_STEPS) * steps[-1]].mean())
        return dict(flatten(self.scorings[photos].scores)).get(measure) if photos in self.scorings else None


@dataclass
class Result:
    key: str
    row: Row
    trials: list[Trial] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    predictions: dict[str, Path] = field(
        default_factory=dict
    )  # of an outside model, by the name of the photos
    no_imagenet: str | None = None  # why it was trained without ImageNet weights

    @contextmanager
    def noting_failure(self, trial: Trial | None = None) -> Iterator[None]:
        """Whatever goes wrong in the block costs this trial only."""
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            seed = "" if trial is None or trial.seed is None else f" with seed {trial.seed}"
            self.failures.append(f"{self.row.label} failed{seed}: {cause}")
            self.trials = [each for each in self.trials if each is not trial]

    def values(self, column: str, photos: str) -> list[float]:
        """One for each trial that has it. `photos` counts unless the column names a set of its own."""
        named, measure = split_column(column)
        if measure == "uncertainty":
            accuracies = self.values("pixel_accuracy", named or photos)
            return [statistics.stdev(accuracies)] if len(accuracies) > 1 else []
        if measure == "ms_per_photo" and self.row.method == "outside":
            return []  # it would be the time to read a file
        found = (trial.value(named or photos, measure) for trial in self.trials)
        return [MEASURES[measure.partition(".")[0]].scale * value for value in found if value is not None]

    def scorings(self, photos: str) -> list[Scoring]:
        return [trial.scorings[photos] for trial in self.trials if photos in trial.scorings]
