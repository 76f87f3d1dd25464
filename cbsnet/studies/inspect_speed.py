"""The time and memory of `cbsnet inspect`, and of the usual script. Each runs as a process of its own."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from cbsnet.data.images import photo_size
from cbsnet.studies.process_cost import CBSNET, Cost, cost_of
from cbsnet.studies.size.inputs import draw_photos
from cbsnet.studies.tables import Cell, Column, Table

_COLUMNS = (
    *(Column("Photos", 0), Column("Megapixels", 0), Column("Seconds", 1)),
    *(Column("ms per megapixel", 0), Column("Peak memory (MB)", 0)),
)
_METHOD = "Each is one process from start to exit, with all cores, after a first run that fills the caches."


def against_usual_script(photos: Mapping[Path, str], model: Path | None, peer: Path | None) -> Table:
    """`photos` gives each one's stem among the outputs of `inspect`."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        small = warm_up(Path(scratch), model)
        _usual_script(small, [Path(scratch, "warm", "masks", "0.png")], peer, theirs)
        fast = inspect_cost(list(photos), model, ours)
        usual = _usual_script(
            list(photos), [ours / "masks" / f"{stem}.png" for stem in photos.values()], peer, theirs
        )
    rows = [
        [name, *_cells(cost, list(photos)), usual.seconds / cost.seconds]
        for name, cost in (("The usual script", usual), ("cbsnet inspect", fast))
    ]
    untrained = ["The U-Net is untrained, so the script thins the masks of inspect."] * (peer is None)
    return Table(
        "End to end", [Column("Program"), *_COLUMNS, Column("Speed-up")], rows, [_METHOD, *untrained]
    )


def at_sizes(surveys: Sequence[tuple[int, float]], model: Path | None) -> Table:
    """Each survey is a number of photos, and the megapixels of one."""
    rows: list[list[Cell]] = []
    for count, megapixels in surveys:
        with tempfile.TemporaryDirectory() as scratch:
            if not rows:
                warm_up(Path(scratch), model)
            photos = draw_photos(Path(scratch, "drawn"), count, megapixels)
            cost = inspect_cost([photos[0].parent], model, Path(scratch, "out"))
            rows.append([f"{count} × {megapixels:g} MP", *_cells(cost, photos)])
    return Table("cbsnet inspect on drawn photos", [Column("Survey"), *_COLUMNS], rows, [_METHOD])


def _cells(cost: Cost, photos: Sequence[Path]) -> list[Cell]:
    megapixels = sum(math.prod(photo_size(photo)) for photo in photos) / 1e6
    return [len(photos), megapixels, cost.seconds, 1000 * cost.seconds / megapixels, cost.megabytes]


def warm_up(scratch: Path, model: Path | None) -> list[Path]:
    photos = draw_photos(scratch / "small", 1, 0.05)
    inspect_cost(photos, model, scratch / "warm")
    return photos


def inspect_cost(photos: Sequence[Path], model: Path | None, out: Path, **variables: str) -> Cost:
    """With a scale, so that it grades and writes crack maps too."""
    chosen = ["--model", model] if model else []
    return cost_of(*CBSNET, "inspect", *photos, *chosen, "--mm-per-px", "0.2", "--out", out, **variables)


def _usual_script(photos: Sequence[Path], masks: Sequence[Path], peer: Path | None, out: Path) -> Cost:
    source = ["--run", peer] if peer else ["--masks", *masks]
    return cost_of("-m", "cbsnet.studies.usual_script", *photos, *source, "--out", out)
