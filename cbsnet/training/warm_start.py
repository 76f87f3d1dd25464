"""Fine-tuning: a new run that starts from the weights of a trained model."""

from collections.abc import Sequence
from pathlib import Path

from torch import nn

from cbsnet.data.classes import class_key
from cbsnet.errors import UserError
from cbsnet.inference.model_file import load_model


def start_from(path: Path, network: nn.Module, classes: Sequence[str]) -> None:
    """Classes are matched by name. Those that the model lacks start untrained."""
    trained, info = load_model(path)
    weights, known = trained.state_dict(), [class_key(name) for name in info.classes]
    try:
        for key in ("head.weight", "head.bias"):
            rows = network.state_dict()[key].clone()
            for number, name in enumerate(map(class_key, classes)):
                if name in known:
                    rows[number] = weights[key][known.index(name)]
            weights[key] = rows
        network.load_state_dict(weights)
    except (KeyError, RuntimeError):
        raise UserError(
            f"trainer.start_from needs a semantic model that is built as this run's is, and {path} is not. "
            "Give the `model` settings that it was trained with."
        ) from None
