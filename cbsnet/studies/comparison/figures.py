"""A study's results as figures. Each kind draws nothing if the results hold nothing for it."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.ndimage import uniform_filter1d

from cbsnet.data.examples import read_example
from cbsnet.data.palette import PALETTE
from cbsnet.figures import save_figure
from cbsnet.metrics.instances import RECALLS
from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.comparison.report import Report, heading
from cbsnet.studies.comparison.results import Result
from cbsnet.studies.comparison.study import FigureSpec
from cbsnet.training.plots import draw_confusion, sheet_row
from measure import CRACK_TYPES

Rows = Sequence[tuple[str, Result]]  # each with its colour, which is the same in every figure

_PICTURE_INCHES = 2.3
_PANELS_ACROSS = 3
_CURVES = {"train/loss": "Training loss", "val/loss": "Validation loss", "val/merit": "Validation score"}


def write_figures(report: Report, folder: Path) -> Iterator[tuple[str, Path | None]]:
    """Yields the title of each figure, and its file if there was anything to draw."""
    for name, spec in report.study.figures.items():
        for photos in report.main_sets:
            rows = [(f"C{n}", each) for n, each in enumerate(report.results) if each.scorings(photos.name)]
            draw, suffix = (_CHARTS[spec.kind], "png") if spec.kind in _CHARTS else (_sheet, "jpg")
            own = photos.name == "test"
            title = spec.title if own else f"{spec.title}: {photos.name}"
            path = folder / (f"figure-{name}.{suffix}" if own else f"figure-{name}-{photos.name}.{suffix}")
            if figure := rows and draw(spec, rows, photos, report):
                figure.suptitle(report.titled(title))
                save_figure(path, figure)
            yield title, path if figure else None


def _sheet(spec: FigureSpec, rows: Rows, photos: PhotoSet, report: Report) -> Figure | None:
    """The same photos for every row, each predicted with the row's first seed."""
    if not (samples := photos.sheet_photos(spec.kind)):
        return None
    titles = ["Photo", "Truth", *(textwrap.fill(result.row.label, 26) for _, result in rows)]
    lines = []
    for sample in samples:
        predicted = [result.scorings(photos.name)[0].picture(sample) for _, result in rows]
        example = read_example(sample, resize=report.resize)
        lines.append([*sheet_row(example, example.mask)[1][:2], *predicted])
    heights = [line[0].shape[0] / line[0].shape[1] for line in lines]
    size = _PICTURE_INCHES * len(titles) + 0.3, _PICTURE_INCHES * sum(heights) + 1.1
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(lines), len(titles), squeeze=False, height_ratios=heights)
    for sample, panels, pictures in zip(samples, grid, lines, strict=True):
        panels[0].set_ylabel(sample.name[-28:], fontsize=8)
        for axes, picture in zip(panels, pictures, strict=True):
            axes.imshow(picture)
            axes.set(xticks=[], yticks=[], frame_on=False)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title, fontsize=10)
    swatches = [Patch(color=PALETTE[n] / 255, label=name) for n, name in enumerate(report.classes) if n]
    figure.legend(handles=swatches, loc="outside lower center", ncols=8, frameon=False)
    return figure


def _curves(spec: FigureSpec, rows: Rows, photos: PhotoSet, report: Report) -> Figure | None:
    """Means over the seeds."""
    if not (trained := [(colour, result) for colour, result in rows if result.trials[0].run]):
        return None
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    panels = figure.subplots(1, len(_CURVES), sharex=True)
    for colour, result in trained:
        curves = [trial.curves() for trial in result.trials]
        for axes, (name, label) in zip(panels, _CURVES.items(), strict=True):
            steps, values = np.mean([each[name] for each in curves], axis=0)
            if name == "train/loss":
                axes.plot(steps, uniform_filter1d(values, 1 + len(values) // 40), color=colour)
            else:
                axes.plot(steps, values, ".-", color=colour)
            axes.set(xlabel="Step", ylabel=label)
    return _with_legend(figure, trained)


def _bars(spec: FigureSpec, rows: Rows, photos: PhotoSet, report: Report) -> Figure | None:
    """A bar for each row's mean, and a dot for each seed."""
    values = {column: [result.values(column, photos.name) for _, result in rows] for column in spec.columns}
    if not any(found for lists in values.values() for found in lists):
        return None
    figure = Figure(figsize=(2.5 + 4 * len(values), 1.4 + 0.4 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(values), squeeze=False, sharey=True)[0]
    for axes, (column, lists) in zip(panels, values.items(), strict=True):
        for place, ((colour, _), found) in enumerate(zip(rows, lists, strict=True)):
            if found:
                axes.barh(place, np.mean(found), color=colour)
                axes.plot(found, [place] * len(found), "k." if len(found) > 1 else " ")
            text = f"{np.mean(found):.2f}" if found else "n/a"
            axes.annotate(
                text, (max(found, default=0), place), (5, 0), textcoords="offset points", va="center"
            )
        axes.set_xlabel(heading(column))
        axes.set_xlim(0, 1.22 * max((max(found) for found in lists if found), default=0) or 1)
    panels[0].set_yticks(range(len(rows)), [result.row.label for _, result in rows])
    panels[0].set_ylim(len(rows) - 0.4, -0.6)
    return figure


def _types(spec: FigureSpec, rows: Rows, photos: PhotoSet, report: Report) -> Figure | None:
    """Counts are summed over the seeds."""
    if "crack" not in report.classes:
        return None
    figure, panels = _panels(len(rows), inches=4.6)
    for axes, (_, result) in zip(panels, rows, strict=True):
        counts = np.sum([each.scores["type_confusion"] for each in result.scorings(photos.name)], axis=0)
        draw_confusion(axes, counts, [*CRACK_TYPES, "none"])
        axes.set_title(result.row.label)
    return figure


def _precision_recall(spec: FigureSpec, rows: Rows, photos: PhotoSet, report: Report) -> Figure | None:
    """A panel for each class and each type of crack that the photos show. Means over the seeds."""
    if not (names := list(rows[0][1].scorings(photos.name)[0].scores["precisions"])):
        return None
    figure, panels = _panels(len(names), inches=3.6)
    for axes, name in zip(panels, names, strict=True):
        for colour, result in rows:
            curves = [each.scores["precisions"][name] for each in result.scorings(photos.name)]
            axes.plot(RECALLS, np.mean(curves, axis=0), color=colour)
        axes.set(title=name, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(-0.02, 1.02))
    return _with_legend(figure, rows)


def _panels(count: int, inches: float) -> tuple[Figure, list]:
    across = min(count, _PANELS_ACROSS)
    down = -(-count // across)
    figure = Figure(figsize=(max(7, inches * across), inches * down + 0.4), layout="constrained")
    return figure, [figure.add_subplot(down, across, n + 1) for n in range(count)]


def _with_legend(figure: Figure, rows: Rows) -> Figure:
    swatches = [Patch(color=colour, label=result.row.label) for colour, result in rows]
    figure.legend(handles=swatches, loc="outside lower center", ncols=4, frameon=False)
    return figure


_CHARTS: dict[str, Callable[[FigureSpec, Rows, PhotoSet, Report], Figure | None]] = {
    "curves": _curves,
    "bars": _bars,
    "types": _types,
    "precision_recall": _precision_recall,
}
