"""The table that training and evaluation end with."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.table import Table

from cbsnet.cli.console import console

_PAPER_NAMES = {
    "iou": "IoU",
    "cpa": "CPA",
    "cpre": "CPre",
    "f1": "F1",
    "ap": "AP",
    "ap50": "AP50",
    "ap75": "AP75",
}
_PAPER_NAMES |= {"miou": "mIoU", "mpa": "mPA", "mpre": "mPre"}


def _heading(key: str) -> str:
    return " ".join(_PAPER_NAMES.get(word, word) for word in key.split("_"))


def _percent(score: float | None) -> str:
    return "n/a" if score is None else f"{100 * score:.2f}"


def print_scores(metrics: Mapping[str, Any], part: str = "test") -> None:
    """Scores by class first, in a table for each set of classes, and then the overall ones."""
    synthetic = " (synthetic data)" if metrics["synthetic"] else ""
    photos = f"all {metrics['photos']} photos" if part == "all" else f"{metrics['photos']} {part} photos"
    console.print(
        f"\nScores in %, on {photos} of {metrics['data']}{synthetic}",
        style="bold",
    )
    by_classes: dict[tuple[str, ...], dict[str, Any]] = {}
    compared = {"now": metrics["test"]}
    if "test_before" in metrics:
        compared["before this run"] = metrics["test_before"]
    overall = Table("", box=box.SIMPLE, show_header=len(compared) > 1, show_edge=False)
    for heading in compared:
        overall.add_column(heading, justify="right")
    for key, value in metrics["test"].items():
        if isinstance(value, dict):
            by_classes.setdefault(tuple(value), {})[key] = value
        elif not isinstance(value, list):
            overall.add_row(_heading(key), *(_percent(scores[key]) for scores in compared.values()))
    for classes, columns in by_classes.items():
        table = Table("", box=box.SIMPLE_HEAD, show_edge=False)
        for key in columns:
            table.add_column(_heading(key), justify="right")
        for name in classes:
            table.add_row(name, *(_percent(column[name]) for column in columns.values()))
        console.print(table, "")
    console.print(overall)
