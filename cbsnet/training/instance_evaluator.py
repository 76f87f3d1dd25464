"""The scores and plots of an instance network."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import value_indices

from cbsnet.data.examples import Example, read_example
from cbsnet.data.sample import IGNORE, Mask, Sample
from cbsnet.figures import save_figure
from cbsnet.inference.instances import Detection, Pixels, class_mask, type_of
from cbsnet.metrics.instances import (
    AP50,
    RECALLS,
    PhotoShapes,
    Shape,
    average_precisions,
    encode,
    precisions,
    type_confusion,
)
from cbsnet.metrics.pixels import Confusion, Scores
from cbsnet.training.plots import plot_confusion
from cbsnet.training.semantic import SemanticEvaluator
from cbsnet.training.task import Evaluator
from measure import CRACK_TYPES


class Prediction(NamedTuple):
    detections: Sequence[Detection]  # AP ranks them all
    threshold: float  # the other scores count those that reach it, as users get them


class InstanceEvaluator(Evaluator):
    def __init__(self, classes: Sequence[str], centreline_tolerance: float | None) -> None:
        self.classes = classes
        self.pixels = SemanticEvaluator(classes, centreline_tolerance)
        self.photos: dict[str, PhotoShapes] = {}
        self.types = type_confusion([], [])

    def process(self, sample: Sample, example: Example, prediction: Prediction) -> Mask:
        known = example.mask != IGNORE
        aspect = (sample.size[1] * known.shape[0]) / (sample.size[0] * known.shape[1])

        def unsqueezed_type(found: Detection) -> str | None:
            return type_of(found.pixels, aspect) if found.crack_type and aspect != 1 else found.crack_type

        truth = [
            self._shape(
                class_id,
                pixels,
                known,
                type_of(pixels, aspect) if self.classes[class_id] == "crack" else None,
            )
            for class_id, pixels in _true_instances(sample, known.shape)
            if class_id not in example.unlabelled and known[pixels].any()
        ]
        predicted = [
            self._shape(found.class_id, found.pixels, known, unsqueezed_type(found), found.score)
            for found in prediction.detections
            if found.class_id not in example.unlabelled and known[found.pixels].any()
        ]
        self.photos[sample.name] = PhotoShapes(truth, predicted)
        self.types += type_confusion(
            truth, [each for each in predicted if each.score >= prediction.threshold]
        )
        reported = [found for found in prediction.detections if found.score >= prediction.threshold]
        return self.pixels.process(sample, example, class_mask(reported, known.shape))

    def _shape(
        self,
        class_id: int,
        pixels: Pixels,
        known: NDArray[np.bool_],
        crack_type: str | None,
        score: float = 1,
    ) -> Shape:
        rows, columns = (places[known[pixels]] for places in pixels)
        return Shape(encode(rows, columns, known.shape), self.classes[class_id], crack_type, score)

    def merge(self, other: Self) -> None:
        self.pixels.merge(other.pixels)
        self.photos |= other.photos
        self.types += other.types

    def scores(self) -> Scores:
        by_class = precisions(self._sorted_photos(), "name", self.classes[1:])
        scores = self.pixels.scores() | average_precisions(by_class) | _with_background(self.pixels.confusion)
        scores["class_ap50"] = {
            n: float(by_class[n][AP50].mean()) if n in by_class else None for n in self.classes[1:]
        }
        if "crack" in self.classes:
            by_type = precisions(self._sorted_photos(), "crack_type", CRACK_TYPES)
            scores["type_ap50"] = {
                n: float(by_type[n][AP50].mean()) if n in by_type else None for n in CRACK_TYPES
            }
            scores["type_confusion"] = self.types.tolist()
        return scores

    def merit(self) -> float:
        """The mean of AP50 and mIoU: on a few photos of hairlines, AP50 alone is too coarse."""
        ap50 = average_precisions(precisions(self._sorted_photos(), "name", self.classes[1:]))["ap50"]
        return self.pixels.merit() if ap50 is None else (ap50 + self.pixels.merit()) / 2

    def save_plots(self, folder: Path) -> None:
        self.pixels.save_plots(folder)
        figure = Figure(figsize=(6, 4.5), layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title="Masks at IoU 0.5")
        by_class = precisions(self._sorted_photos(), "name", self.classes[1:])
        by_type = precisions(self._sorted_photos(), "crack_type", CRACK_TYPES)
        lines, labels = [], []
        for curves, style in ((by_class, "-"), (by_type, "--")):
            lines += [axes.plot(RECALLS, curve[AP50], style)[0] for curve in curves.values()]
            labels += [f"{name}, AP50 {curve[AP50].mean():.2f}" for name, curve in curves.items()]
        axes.legend(lines, labels)
        save_figure(folder / "precision-recall.png", figure)
        if "crack" in self.classes:
            plot_confusion(folder / "type-confusion.png", self.types, [*CRACK_TYPES, "none"])

    def _sorted_photos(self) -> list[PhotoShapes]:
        """So that equal scores rank alike however many processes shared the photos."""
        return [self.photos[name] for name in sorted(self.photos)]


def _true_instances(sample: Sample, size: tuple[int, ...]) -> Iterator[tuple[int, Pixels]]:
    if size == sample.size:
        for instance in sample.instances():
            rows, columns = np.nonzero(instance.pixels)
            yield instance.class_id, (rows + instance.top, columns + instance.left)
    else:
        squeezed = read_example(sample, instances=True, resize=size[0])
        for pixels in value_indices(squeezed.instance_ids, ignore_value=0).values():
            yield int(squeezed.labels[pixels][0] & 255), pixels


def _with_background(matrix: Confusion) -> Scores:
    """The AM-SOLOv2 paper's pixel scores: any defect against background, and means that count background."""
    hits, true, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    seen = true + predicted > 0
    return {
        "sensitivity": float(matrix[1:, 1:].sum() / true[1:].sum()) if true[1:].any() else None,
        "specificity": float(hits[0] / true[0]) if true[0] else None,
        "miou_with_background": float(np.mean(hits[seen] / (true + predicted - hits)[seen])),
        "mpa_with_background": float(np.mean(hits[seen] / true[seen].clip(min=1))),
    }
