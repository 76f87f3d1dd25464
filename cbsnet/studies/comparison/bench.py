"""Scoring and timing every kind of row in one way, and keeping the outcome."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rich.progress import Progress
from torch import nn

from cbsnet.data.examples import read_example
from cbsnet.data.sample import Mask, Photo, Sample, connected_instances
from cbsnet.files import atomic_path
from cbsnet.inference.instances import class_mask
from cbsnet.metrics.instances import AP50, precisions
from cbsnet.studies.comparison.keys import key_of
from cbsnet.studies.comparison.outside import Predict, detection
from cbsnet.studies.comparison.photo_sets import PhotoSet
from cbsnet.studies.fps import time_network
from cbsnet.training.instance_evaluator import InstanceEvaluator, Prediction
from cbsnet.training.plots import sheet_row
from cbsnet.training.run_folder import read_json, write_json
from cbsnet.training.semantic import SemanticEvaluator
from measure import CRACK_TYPES


@dataclass(frozen=True)
class Scoring:
    folder: Path
    scores: dict[str, Any]

    def picture(self, sample: Sample) -> Photo:
        """The prediction on one of the photos of the sheets."""
        with Image.open(_picture_file(self.folder, sample)) as image:
            return np.asarray(image)


@dataclass(frozen=True, kw_only=True)
class Bench:
    """The conditions that all rows are scored under."""

    classes: tuple[str, ...]
    resize: int | None
    instances: bool
    centreline_tolerance: float
    hardware: str

    def score(
        self, home: Path, photos: PhotoSet, start: Callable[[], Predict], progress: Progress
    ) -> Scoring:
        """`start` is called only if `home` does not hold this scoring and its pictures yet."""
        folder = home / "scorings" / f"{photos.name}-{key_of(photos.key, asdict(self))}"
        shown = photos.sheet_photos("single_defects") + photos.sheet_photos("several_defects")
        lacking = [sample for sample in shown if not _picture_file(folder, sample).exists()]
        score = partial(self._score, photos.name, {sample.name for sample in lacking}, folder, progress)
        if not (file := folder / "scores.json").exists():
            write_json(file, score(start(), photos.samples))
        elif lacking:
            score(start(), lacking)
        return Scoring(folder, read_json(file))

    def fps(self, home: Path, load: Callable[[], nn.Module], size: int, images: int) -> float:
        if not (file := home / "timings" / f"{key_of(self.hardware, size, images)}.json").exists():
            timing = time_network(load(), size=size, images=images)
            write_json(file, {"fps": timing.fps, "size": size, "images": images, "hardware": self.hardware})
        return read_json(file)["fps"]

    def _score(
        self,
        name: str,
        pictured: set[str],
        folder: Path,
        progress: Progress,
        predict: Predict,
        samples: Sequence[Sample],
    ) -> dict[str, Any]:
        evaluator: Any = (InstanceEvaluator if self.instances else SemanticEvaluator)(
            self.classes, self.centreline_tolerance
        )
        seconds = []
        for sample in progress.track(samples, description=f"Scoring {name}"):
            example = read_example(sample, resize=self.resize)
            started = time.perf_counter()
            prediction = predict(example)
            seconds.append(time.perf_counter() - started)
            mask = evaluator.process(sample, example, self._as_scored(prediction, example.labels.shape))
            if sample.name in pictured:
                with atomic_path(_picture_file(folder, sample)) as file:
                    Image.fromarray(sheet_row(example, mask)[1][-1]).save(file, quality=95, subsampling=0)
        scores = evaluator.scores() | {"ms_per_photo": 1000 * statistics.median(seconds)}
        return scores | ({"precisions": self._precisions(evaluator)} if self.instances else {})

    def _as_scored(self, prediction: Mask | Prediction, size: tuple[int, ...]) -> Mask | Prediction:
        if not isinstance(prediction, Prediction):
            return _regions(prediction, self.classes) if self.instances else prediction
        reported = [found for found in prediction.detections if found.score >= prediction.threshold]
        return prediction if self.instances else class_mask(reported, size)

    def _precisions(self, evaluator: InstanceEvaluator) -> dict[str, list[float]]:
        """At IoU 0.5, for each class and each type of crack."""
        photos = [evaluator.photos[name] for name in sorted(evaluator.photos)]
        curves = precisions(photos, "name", self.classes[1:]) | precisions(photos, "crack_type", CRACK_TYPES)
        return {name: curve[AP50].tolist() for name, curve in curves.items()}


def _regions(mask: Mask, classes: Sequence[str]) -> Prediction:
    """A mask has no instances or scores, so its connected regions stand in, ranked by area."""
    detections = []
    for region in connected_instances(mask):
        rows, columns = np.nonzero(region.pixels)
        pixels = rows + region.top, columns + region.left
        detections.append(detection(pixels, region.class_id, len(rows), classes, mask.shape))
    return Prediction(detections, threshold=0)


def _picture_file(folder: Path, sample: Sample) -> Path:
    return folder / f"{key_of(sample.name)}.jpg"
