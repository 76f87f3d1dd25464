"""Scoring a network on whole photos, each counted once however many processes share them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from rich.progress import Progress
from torch import nn

from cbsnet.data.examples import Example, read_example
from cbsnet.data.sample import Sample
from cbsnet.training.plots import plot_sheet, sheet_row
from cbsnet.training.processes import Processes
from cbsnet.training.task import Evaluator, Task

_SHEETS = 2
_SHEET_ROWS = 4


def score(
    processes: Processes,
    task: Task,
    network: nn.Module,
    samples: Sequence[Sample],
    progress: Progress,
    plots: Path | None = None,
    read: Callable[[Sample], Example] | None = None,
    thorough: bool = False,
) -> Evaluator:
    """With a folder for `plots` this is a final scoring: thorough, and with pictures."""
    fabric, evaluator = processes.fabric, task.evaluator(thorough=thorough or plots is not None)
    most_shown = _SHEETS * _SHEET_ROWS if plots else 0
    shown = {samples[n * len(samples) // most_shown].name for n in range(most_shown)}
    mine = samples[fabric.global_rank :: fabric.world_size]
    examples = _read_ahead(read or partial(read_example, resize=task.info.resize), mine)

    network.eval()
    rows = []
    bar = progress.add_task("Scoring", total=len(mine))
    for sample, example in zip(mine, examples, strict=True):
        predicted = evaluator.process(sample, example, task.predict(network, example, processes.dtype))
        if sample.name in shown:
            rows.append(sheet_row(example, predicted))
        progress.advance(bar)
    progress.remove_task(bar)

    pooled, *others = processes.gather(evaluator)
    for other in others:
        pooled.merge(other)
    rows = sorted((row for theirs in processes.gather(rows) for row in theirs), key=lambda row: row[0])
    if plots and fabric.is_global_zero:
        pooled.save_plots(plots)
        for number, start in enumerate(range(0, len(rows), _SHEET_ROWS), start=1):
            plot_sheet(
                plots / f"predictions-{number}.jpg", rows[start : start + _SHEET_ROWS], task.info.classes
            )
    return pooled


def _read_ahead(read: Callable[[Sample], Example], samples: Sequence[Sample]) -> Iterator[Example]:
    """Decode the next photo while this one is predicted. A thread starts at once, unlike data workers."""
    with ThreadPoolExecutor(1) as thread:
        pending = [thread.submit(read, sample) for sample in samples[:1]]
        for following in samples[1:]:
            pending.append(thread.submit(read, following))
            yield pending.pop(0).result()
        yield from (last.result() for last in pending)
