import pytest
import torch

from cbsnet.errors import UserError
from cbsnet.inference.model_file import save_model
from cbsnet.inference.model_info import ModelInfo
from cbsnet.models.cbsnet import CBSNet
from cbsnet.training.warm_start import start_from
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
    return network, tmp_path / "model.safetensors"


def test_classes_keep_their_logits_in_another_order_and_beside_new_ones(trained):
    (before, path), after, photo = trained, CBSNet(4, **TINY_ARGUMENTS).eval(), torch.rand(1, 3, 32, 32)
    start_from(path, after, ("background", "leak", "Spalling", "crack"))
    assert torch.allclose(after(photo)[:, [0, 3, 2]], before(photo), atol=1e-6)


def test_a_model_that_is_built_otherwise_is_refused(trained):
    with pytest.raises(UserError, match="built as this run's is"):
        start_from(trained[1], CBSNet(3, eca=False, **TINY_ARGUMENTS), ("background", "crack", "spalling"))
