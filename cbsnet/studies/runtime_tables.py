"""The tables and the plot that compare models across runtimes and precisions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from cbsnet.figures import save_figure
from cbsnet.studies.fps import Timing
from cbsnet.studies.runtime_speed import BASE, PLAIN, PhotoTiming, Setup
from cbsnet.studies.tables import Cell, Column, Table

Measured = Mapping[tuple[str, Setup], tuple[Timing, float | None]]  # by model: the timing and the mIoU

TILE_TITLE = "Speed and accuracy by runtime and precision"
PHOTO_TITLE = "Time for a whole photo"
_PLAIN_NOTE = "plain is PyTorch as it comes. pytorch is channels-last, and reuses freed memory."
_MARKERS = "osD^vP*X<>"


def tile_table(measured: Measured, peers: Sequence[str], notes: Sequence[str]) -> Table:
    columns = [
        *map(Column, ("Model", "Runtime", "Precision", "FPS")),
        Column("Median, ms", 1),
        Column("× plain fp32"),
        Column("× pytorch fp32"),
        *(Column(f"× {peer}") for peer in peers),
        Column("mIoU, %"),
        Column("mIoU against fp32"),
    ]
    rows: list[list[Cell]] = []
    for (name, setup), (timing, miou) in measured.items():
        base_timing, base_miou = measured[name, BASE]
        rivals = [measured[name, PLAIN][0], base_timing, *(measured[peer, setup][0] for peer in peers)]
        ratios = [rival.median_ms / timing.median_ms for rival in rivals]
        change = None if miou is None or base_miou is None else miou - base_miou
        rows.append([name, *setup, timing.fps, timing.median_ms, *ratios, miou, change])
    meaning = "× is a speed-up, from the medians: over the same model in PyTorch fp32"
    meaning += ", or over a peer on the same runtime and precision." if peers else "."
    return without_empty_columns(Table(TILE_TITLE, columns, rows, [*notes, meaning, _PLAIN_NOTE]))


def photo_table(
    models: Sequence[tuple[str, PhotoTiming]], peers: Sequence[tuple[str, PhotoTiming]], notes: Sequence[str]
) -> Table:
    columns = [
        *map(Column, ("Model", "Runtime", "First, s", "Again, s")),
        *(Column(f"× {name} in {timing.runtime}") for name, timing in peers),
    ]
    rows: list[list[Cell]] = [
        [name, *timing, *(peer.again / timing.again for _, peer in peers)]
        for name, timing in (*models, *peers)
    ]
    return Table(PHOTO_TITLE, columns, rows, [*notes, _PLAIN_NOTE])


def without_empty_columns(table: Table) -> Table:
    kept = [n for n in range(len(table.columns)) if any(row[n] not in (None, []) for row in table.rows)]
    rows = [[row[n] for n in kept] for row in table.rows]
    return Table(table.title, [table.columns[n] for n in kept], rows, table.notes)


def plot_speed_and_accuracy(path: Path, measured: Measured, caption: str) -> None:
    """A colour for each model, and a marker for each runtime and precision."""
    scored = {key: (timing.median_ms, miou) for key, (timing, miou) in measured.items() if miou is not None}
    names, setups = (list(dict.fromkeys(part)) for part in zip(*scored, strict=True))
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for (name, setup), point in scored.items():
        axes.plot(*point, _MARKERS[setups.index(setup)], color=f"C{names.index(name)}", alpha=0.85)
    for number, name in enumerate(names):
        axes.plot([], [], color=f"C{number}", linewidth=6, label=name)
    for marker, setup in zip(_MARKERS, setups, strict=False):
        axes.plot([], [], marker, color="grey", label=" ".join(setup))
    axes.set(xscale="log", xlabel="Median time, ms (left is faster)", ylabel="Test mIoU, %")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=ScalarFormatter(),
        minor_formatter=NullFormatter(),
    )
    axes.set_title(caption, fontsize="small", wrap=True)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    save_figure(path, figure)
