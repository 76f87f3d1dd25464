from dataclasses import replace

import pytest
import torch

from cbsnet.errors import UserError
from cbsnet.inference.model_file import save_model
from cbsnet.inference.model_info import ModelInfo
from cbsnet.models.cbsnet import CBSNet
from cbsnet.training.warm_start import warm_network
from tests.helpers import TINY_ARGUMENTS


@pytest.fixture
def trained(tmp_path):
    network = CBSNet(3, **TINY_ARGUMENTS).eval()
    info = ModelInfo(
        kind="semantic",
        architecture="cbsnet.models.cbsnet.CBSNet",
        arguments={"num_classes": 3, **TINY_ARGUMENTS},
        classes=("background", "crack", "spalling"),
        resize=None,
        tile=64,
        overlap=0,
    )
    save_model(tmp_path / "model.safetensors", network, info)
    return network, info, tmp_path / "model.safetensors"


def test_classes_keep_their_logits_in_another_order_and_beside_new_ones(trained):
    (before, info, path), photo = trained, torch.rand(1, 3, 32, 32)
    classes = ("background", "leak", "Spalling", "crack")
    after = warm_network(path, replace(info, classes=classes, arguments=info.arguments | {"num_classes": 4}))
    assert torch.allclose(after.eval()(photo)[:, [0, 3, 2]], before(photo), atol=1e-6)


def test_a_model_that_is_built_otherwise_is_refused(trained):
    _, info, path = trained
    with pytest.raises(UserError, match="built as this run's is"):
        warm_network(path, replace(info, arguments=info.arguments | {"eca": False}))
