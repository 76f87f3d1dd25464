"""Find cracks, spalling and exposed rebar in photos of concrete."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbsnet.inference.predictor import Predictor

BUNDLED_MODEL = Path(__file__).parent / "bundled" / "model.safetensors"


def load(
    model: str | PathLike[str] | None = None, *, runtime: str | None = None, precision: str | None = None
) -> "Predictor":
    """Open a run folder, a model file, an exported file or the bundled model, on the fastest runtime.

    `load(run).predict(photo)` gives the photo's class mask. To choose for yourself, `runtime` is
    "openvino" or "pytorch", and `precision` is "fp32", "bf16" or "fp16".
    """
    from cbsnet.inference.loading import load_predictor  # so that `import cbsnet` is instant

    return load_predictor(BUNDLED_MODEL if model is None else Path(model), runtime, precision)
