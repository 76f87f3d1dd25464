"""From a model file to the predictor of its kind, on the best device."""

from pathlib import Path

from cbsnet.errors import UserError
from cbsnet.hardware import best_device, fastest_dtype, fastest_memory_format
from cbsnet.inference.instances import InstancePredictor
from cbsnet.inference.model_file import load_model
from cbsnet.inference.predictor import Predictor, SemanticPredictor

_PREDICTORS: dict[str, type[Predictor]] = {"semantic": SemanticPredictor, "instance": InstancePredictor}


def load_predictor(path: Path) -> Predictor:
    network, info = load_model(path)
    if info.kind not in _PREDICTORS:
        raise UserError(f"{path} holds a model of an unknown kind, '{info.kind}'.")
    device = best_device()
    network.to(device, memory_format=fastest_memory_format(device))  # type: ignore[call-overload]
    return _PREDICTORS[info.kind](network, info, fastest_dtype(device))
