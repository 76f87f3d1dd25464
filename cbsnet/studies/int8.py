"""A run's model in int8: calibrated on its training photos, and chosen on its validation photos."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cbsnet.data.augment import recipe
from cbsnet.data.crops import Crops, Pool
from cbsnet.data.examples import read_example
from cbsnet.data.overview import Overviews, crack_number
from cbsnet.data.sample import Photo, Sample
from cbsnet.inference.export import Export
from cbsnet.inference.loading import in_openvino
from cbsnet.inference.model_info import ModelInfo
from cbsnet.inference.predictor import Predictor
from cbsnet.training.semantic import SemanticEvaluator
from solo.network import SIDE_MULTIPLE

CALIBRATION_PHOTOS = 64
_CROP_SIDE = 256
_TOLERATED_LOSS = 0.25  # in points of validation mIoU: half the goal, as test photos may lose more


class Int8(NamedTuple):
    export: Export
    cautious: bool  # sensitive layers were left in floats


def calibration_photos(pools: Sequence[Pool], info: ModelInfo) -> list[Photo]:
    """As training sees them, but unchanged. Half are on defects, whose logits must stay in range."""
    side = info.resize or _CROP_SIDE
    with tempfile.TemporaryDirectory() as cache:
        crops = Crops(
            pools=pools,
            side=side + -side % SIDE_MULTIPLE,
            resize=info.resize is not None,
            defect_share=0.5,
            recipe=recipe("none"),
            instances=False,
            seed=0,
            cache=Path(cache),
            overviews=Overviews(info.overview, crack_number(info.classes)) if info.overview else None,
        )
        return [crops[n].photo for n in range(CALIBRATION_PHOTOS)]


def best_int8(floats: Export, photos: Sequence[Photo], val: Sequence[Sample]) -> Int8:
    """All in int8 if that costs little, or else with sensitive layers in floats if that costs less."""
    bold = floats.quantised(photos)
    reached, wanted = export_miou(bold, val), export_miou(floats, val, "fp32")
    if reached is None or wanted is None or wanted - reached <= _TOLERATED_LOSS:
        return Int8(bold, cautious=False)
    cautious = floats.quantised(photos, cautious=True)
    if (export_miou(cautious, val) or 0) > reached:
        return Int8(cautious, cautious=True)
    return Int8(bold, cautious=False)


def export_miou(export: Export, samples: Sequence[Sample], precision: str | None = None) -> float | None:
    return miou(in_openvino(export.model(), export.info, precision), samples)


def miou(predictor: Predictor, samples: Sequence[Sample]) -> float | None:
    """In per cent, as training scores it. None if no photo shows a defect, and none is found."""
    evaluator = SemanticEvaluator(predictor.classes, centreline_tolerance=None)
    for sample in samples:
        example = read_example(sample, resize=predictor.info.resize)
        evaluator.process(sample, example, predictor.predict(example.photo))
    score = evaluator.scores()["miou"]
    return None if score is None else 100 * score
