"""Where a model sees defects on its training photos that are not there: it has most to learn from these."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from rich.progress import Progress

from cbsnet.data.examples import Example, read_example
from cbsnet.data.sample import Mask, Sample
from cbsnet.data.tile_cache import Spots, defect_spots
from cbsnet.files import atomic_path
from cbsnet.training.processes import Processes

Predict = Callable[[Example], Mask]

_NEAR_A_LABEL = np.ones((25, 25), np.uint8)  # what is found there is only a defect's edge or end


def kept_false_alarms(
    cache: Path, samples: Sequence[Sample], predict: Predict, processes: Processes, progress: Progress
) -> dict[str, Spots]:
    """Found once, by all processes together: a run that carries on must see the same crops."""
    kept, fabric = cache / "false_spots.safetensors", processes.fabric
    if processes.on_first(kept.exists):
        return _read(kept, samples)
    mine = progress.track(
        samples[fabric.global_rank :: fabric.world_size], description="Finding false alarms"
    )
    shares = processes.gather(false_alarm_spots(mine, predict))
    spots = {name: found for share in shares for name, found in share.items()}
    processes.on_first(lambda: _write(kept, spots))
    return spots


def _write(path: Path, spots: dict[str, Spots]) -> None:
    """Names are quoted, since a file's need not be valid Unicode."""
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.numpy.save({ascii(name): found for name, found in spots.items()}))


def _read(path: Path, samples: Sequence[Sample]) -> dict[str, Spots]:
    names = {ascii(sample.name): sample.name for sample in samples}
    return {names[quoted]: found for quoted, found in safetensors.numpy.load(path.read_bytes()).items()}


def false_alarm_spots(samples: Iterable[Sample], predict: Predict) -> dict[str, Spots]:
    """By the names of the samples that have any."""
    spots = {sample.name: _spots(read_example(sample), predict) for sample in samples}
    return {name: found for name, found in spots.items() if len(found)}


def _spots(example: Example, predict: Predict) -> Spots:
    false = predict(example) * (cv2.dilate(example.mask, _NEAR_A_LABEL) == 0)
    for class_id in example.unlabelled:
        false[false == class_id] = 0
    return defect_spots(false)
