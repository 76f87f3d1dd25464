"""Find cracks, spalling and exposed rebar in photos of concrete."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor


def load(model: str | PathLike[str] | None = None) -> "Predictor":
    """Open a run folder or a model file. `load(run).predict(photo)` gives the photo's class mask."""
    if model is None:
        raise UserError("No model comes with cbsnet. Give a run folder or a model file from `cbsnet train`.")
    from cbsnet.inference.loading import load_predictor  # torch loads only when a model does

    return load_predictor(Path(model))
