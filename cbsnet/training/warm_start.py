"""Fine-tuning: a new run that starts from the weights of a trained model."""

from dataclasses import replace
from pathlib import Path

from torch import nn

from cbsnet.data.classes import class_key
from cbsnet.errors import UserError
from cbsnet.inference.model_file import load_model, untrained_network
from cbsnet.inference.model_info import ModelInfo, read_info


def warm_network(path: Path, info: ModelInfo) -> nn.Module:
    """The network of `info` with the weights in `path`. Classes are matched by name; new ones are untrained.

    Hydra does not build it: its settings may come from someone else's file, and Hydra would run them.
    """
    trained, trained_info = load_model(path)
    weights, known = trained.state_dict(), [class_key(name) for name in trained_info.classes]
    try:
        network = untrained_network(info)
        for key in ("head.weight", "head.bias"):
            rows = network.state_dict()[key].clone()
            for number, name in enumerate(map(class_key, info.classes)):
                if name in known:
                    rows[number] = weights[key][known.index(name)]
            weights[key] = rows
        network.load_state_dict(weights)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise UserError(
            f"trainer.start_from needs a CBS-Net that is built as this run's is, and {path} is not. "
            "experiment=finetune takes the `model` settings from the file."
        ) from None
    return network


def starting_info(path: Path, info: ModelInfo) -> ModelInfo:
    """`info` before training. Classes that `path` was never taught have no say: their logits are noise."""
    trained = read_info(path)
    taught = {class_key(name) for name in trained.classes if name not in trained.untaught}
    untaught = (name for name in info.classes if name in info.untaught or class_key(name) not in taught)
    return replace(info, untaught=tuple(untaught))
