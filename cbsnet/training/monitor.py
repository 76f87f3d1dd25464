"""What a run shows and logs while it trains."""

import time
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from cbsnet.metrics.pixels import Scores
from cbsnet.training.checkpoints import TrainingState
from cbsnet.training.run_folder import flatten

_SECONDS_BETWEEN_LINES = 30  # in a log file, where no bar can be drawn


def progress_bars(console: Console) -> Progress:
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    return Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    )


class Monitor:
    """Records figures in the state's history, in TensorBoard if `logs` is given, and on the screen."""

    def __init__(self, logs: Path | None, state: TrainingState, total: int, progress: Progress) -> None:
        self._state, self._total, self._progress = state, total, progress
        # Purging hides what a killed run logged after its last checkpoint.
        self._writer = SummaryWriter(str(logs), purge_step=state.step + 1) if logs else None
        self._bar = progress.add_task("Training", total=total, completed=state.step)
        self._first_step = state.step
        self._started = self._last_line = time.monotonic()
        if state.step:
            progress.console.print(f"Carrying on from step {state.step} of {total}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.remove_task(self._bar)
        if self._writer:
            self._writer.close()

    def trained(self, losses: Mapping[str, float]) -> None:
        self._record({f"train/{name}": value for name, value in losses.items()})
        loss = f"loss {sum(losses.values()):.4f}"
        self._progress.update(self._bar, advance=1, description=f"Training, {loss}")
        if self._progress.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._say(loss)

    def validated(self, loss: float, merit: float, scores: Scores) -> None:
        self._record({"val/loss": loss, "val/merit": merit})
        self._log({name: value for name, value in flatten(scores, "val/") if isinstance(value, float)})
        best = " (best so far)" if self._state.best_step == self._state.step else ""
        self._say(f"validation loss {loss:.4f}, score {merit:.1%}{best}")

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def _record(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self._state.history.setdefault(name, []).append((self._state.step, value))
        self._log(values)

    def _log(self, values: Mapping[str, float]) -> None:
        if self._writer:
            for name, value in values.items():
                self._writer.add_scalar(name, value, self._state.step)

    def _say(self, news: str) -> None:
        step, self._last_line = self._state.step, time.monotonic()
        seconds_a_step = (self._last_line - self._started) / (step - self._first_step)
        left = timedelta(seconds=round(seconds_a_step * (self._total - step)))
        self._progress.console.print(f"Step {step}/{self._total}, {left} left: {news}")
