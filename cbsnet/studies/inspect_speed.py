"""The time and memory of `cbsnet inspect`, and of the usual script. Each runs as a process of its own."""

import io
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from cbsnet.data.drawn.scene import draw_scene
from cbsnet.data.drawn.wall import CRACK, REBAR, SPALLING
from cbsnet.data.images import photo_size
from cbsnet.errors import UserError
from cbsnet.studies.tables import Cell, Column, Table

_CBSNET = ("-c", "from cbsnet.cli.main import app; app()")
_SCENE = 2048  # px, drawn at half that
_COLUMNS = (
    *(Column("Photos", 0), Column("Megapixels", 0), Column("Seconds", 1)),
    *(Column("ms per megapixel", 0), Column("Peak memory (MB)", 0)),
)
_METHOD = "Each is one process from start to exit, with all cores, after a first run that fills the caches."


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def cells(self, photos: Sequence[Path]) -> list[Cell]:
        megapixels = sum(math.prod(photo_size(photo)) for photo in photos) / 1e6
        return [len(photos), megapixels, self.seconds, 1000 * self.seconds / megapixels, self.megabytes]


def against_usual_script(photos: Mapping[Path, str], model: Path | None, peer: Path | None) -> Table:
    """`photos` gives each one's stem among the outputs of `inspect`."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        warm_up = _warm_up(Path(scratch), model)
        _usual_script(warm_up, [Path(scratch, "warm", "masks", "0.png")], peer, theirs)
        fast = _inspect(list(photos), model, ours)
        usual = _usual_script(
            list(photos), [ours / "masks" / f"{stem}.png" for stem in photos.values()], peer, theirs
        )
    rows = [
        [name, *cost.cells(list(photos)), usual.seconds / cost.seconds]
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
                _warm_up(Path(scratch), model)
            photos = _drawn_elsewhere(Path(scratch, "photos"), count, megapixels)
            cost = _inspect([photos[0].parent], model, Path(scratch, "out"))
            rows.append([f"{count} × {megapixels:g} MP", *cost.cells(photos)])
    return Table("cbsnet inspect on drawn photos", [Column("Survey"), *_COLUMNS], rows, [_METHOD])


def draw_photos(folder: Path, count: int, megapixels: float) -> list[Path]:
    """One drawn wall, mirrored to fill each photo. The files differ, so that no result serves twice."""
    scene, _ = draw_scene(np.random.default_rng(0), _SCENE // 2, frozenset({CRACK, SPALLING, REBAR}))
    scene = np.asarray(Image.fromarray(scene).resize((_SCENE, _SCENE)))
    height, width = (max(1, round(math.sqrt(megapixels * 1e6 * shape))) for shape in (3 / 4, 4 / 3))
    padding = [(0, max(0, side - _SCENE)) for side in (height, width)]
    jpeg = io.BytesIO()
    Image.fromarray(np.pad(scene, [*padding, (0, 0)], "symmetric")[:height, :width]).save(
        jpeg, "JPEG", quality=90
    )
    folder.mkdir(parents=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        path.write_bytes(jpeg.getvalue() + path.name.encode())
    return paths


def _drawn_elsewhere(folder: Path, count: int, megapixels: float) -> list[Path]:
    """Linux counts a parent's peak of memory towards that of each process that it starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        return elsewhere.submit(draw_photos, folder, count, megapixels).result()


def _warm_up(scratch: Path, model: Path | None) -> list[Path]:
    photos = _drawn_elsewhere(scratch / "small", 1, 0.05)
    _inspect(photos, model, scratch / "warm")
    return photos


def _inspect(photos: Sequence[Path], model: Path | None, out: Path) -> Cost:
    """With a scale, so that it grades and writes crack maps too."""
    chosen = ["--model", model] if model else []
    return _cost(*_CBSNET, "inspect", *photos, *chosen, "--mm-per-px", "0.2", "--out", out)


def _usual_script(photos: Sequence[Path], masks: Sequence[Path], peer: Path | None, out: Path) -> Cost:
    source = ["--run", peer] if peer else ["--masks", *masks]
    return _cost("-m", "cbsnet.studies.usual_script", *photos, *source, "--out", out)


def _cost(*arguments: object) -> Cost:
    # A limit on the network's threads would leave the other cores to inspect alone.
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            raise UserError(f"a timed run failed:\n{log.read()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
