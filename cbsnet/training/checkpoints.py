"""The state that a killed run carries on from."""

import math
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from cbsnet.errors import UserError
from cbsnet.files import atomic_path


@dataclass
class TrainingState:
    """No random state is kept: data and dropout are seeded anew from the step."""

    step: int = 0
    best_step: int = 0
    best_merit: float = -math.inf
    best_scores: dict[str, Any] = field(default_factory=dict)
    history: dict[str, list[tuple[int, float]]] = field(default_factory=dict)


def save_checkpoint(path: Path, state: TrainingState, parts: Mapping[str, Any]) -> None:
    """`parts` are the things with a `state_dict`: the network, the optimiser and so on."""
    content = {"state": vars(state)} | {name: part.state_dict() for name, part in parts.items()}
    # Through a Python file, a full disk raises an OSError that names the cause.
    with atomic_path(path) as partial, partial.open("wb") as file:
        try:
            torch.save(content, file)
        except RuntimeError as error:  # PyTorch fails to close the file, which hides a full disk or Ctrl-C
            if isinstance(error.__context__, OSError | KeyboardInterrupt):
                raise error.__context__ from None
            raise


def load_checkpoint(path: Path, parts: Mapping[str, Any]) -> TrainingState:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            if saved[name]:  # only float16 has a scaler, and a run may carry on in another precision
                part.load_state_dict(saved[name])
        return TrainingState(**saved["state"])
    except (RuntimeError, pickle.UnpicklingError, EOFError, KeyError, ValueError) as error:
        raise UserError(
            f"{path} is damaged or does not fit this run. Delete it to train from the start."
        ) from error
