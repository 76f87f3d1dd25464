"""Find cracks, spalling and exposed rebar in photos of concrete."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor


def load(model: str | PathLike[str]) -> "Predictor":
    """Open a run folder or a model file. `load(run).predict(photo)` gives the photo's class mask."""
    from cbsnet.inference.loading import load_predictor  # torch loads only when a model does

    return load_predictor(Path(model))
