"""The pictures that a run saves."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from cbsnet.data.examples import Example
from cbsnet.data.palette import PALETTE, overlay
from cbsnet.data.resizing import resize_labels
from cbsnet.data.sample import Mask, Photo
from cbsnet.figures import save_figure

SheetRow = tuple[str, list[Photo]]  # a photo's name, and it plain, with the truth and with the prediction

_THUMBNAIL_SIDE = 512


def plot_history(path: Path, history: Mapping[str, Sequence[Any]], title: str) -> None:
    """`history` has a list of (step, value) for each name, as the trainer logs them."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(title)
    losses, merit = figure.subplots(1, 2)
    for name, points in history.items():
        steps, values = np.transpose(points)
        if name == "val/merit":
            merit.plot(steps, values, "o-")
        elif name == "val/loss":
            losses.plot(steps, values, "ko-", label="validation")
        else:
            smooth = uniform_filter1d(values, 1 + len(values) // 40, mode="reflect")
            (line,) = losses.plot(steps, smooth, label=name.replace("/", " "))
            losses.plot(steps, values, color=line.get_color(), alpha=0.2, linewidth=0.7)
    losses.set(xlabel="Step", ylabel="Loss")
    merit.set(xlabel="Step", ylabel="Validation score")
    losses.legend()
    save_figure(path, figure)


def plot_confusion(path: Path, counts: NDArray[np.int64], names: Sequence[str]) -> None:
    side = 3 + 0.55 * len(names)
    figure = Figure(figsize=(side + 0.5, side), layout="constrained")
    draw_confusion(figure.subplots(), counts, names)
    save_figure(path, figure)


def draw_confusion(axes: Axes, counts: NDArray[np.int64], names: Sequence[str]) -> None:
    """Each row shows where one true class went."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.maximum(totals, 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="True")
    for (row, column), share in np.ndenumerate(shares):
        text = f"{share:.1%}" if totals[row] else "n/a"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.5 else "black")


def sheet_row(example: Example, predicted: Mask) -> SheetRow:
    scale = _THUMBNAIL_SIDE / max(predicted.shape)
    height, width = (max(1, round(side * scale)) for side in predicted.shape)
    small = example.resized(height, width)
    masks = small.mask, resize_labels(predicted, (height, width))
    return example.name, [small.photo, *(overlay(small.photo, mask) for mask in masks)]


def plot_sheet(path: Path, rows: Sequence[SheetRow], classes: Sequence[str]) -> None:
    heights = [pictures[0].shape[0] / _THUMBNAIL_SIDE for _, pictures in rows]
    figure = Figure(figsize=(12.6, 4.2 * sum(heights) + 0.25 * len(rows) + 0.4), layout="constrained")
    grid = figure.subplots(len(rows), 3, squeeze=False, height_ratios=heights)
    for row, (name, pictures) in zip(grid, rows, strict=True):
        for axes, picture, title in zip(row, pictures, (name, "Truth", "Prediction"), strict=True):
            axes.imshow(picture)
            axes.set_title(title, fontsize=9)
            axes.set_axis_off()
    swatches = [Patch(color=PALETTE[n] / 255, label=name) for n, name in enumerate(classes) if n]
    figure.legend(handles=swatches, loc="outside upper center", ncols=8, frameon=False)
    save_figure(path, figure)
