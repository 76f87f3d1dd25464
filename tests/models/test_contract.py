"""What every config in configs/model must do. Small encoders stand in for the large ones."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import cbsnet
from cbsnet.cli.config import CONFIGS, load_config
from cbsnet.cli.train import build_run, train_config
from cbsnet.data.examples import Example
from cbsnet.errors import UserError
from cbsnet.inference.loading import has_gpu
from cbsnet.inference.model_file import load_model, save_model

MODELS = sorted(path.stem for path in (CONFIGS / "model").glob("*.yaml"))
SMALL_ENCODERS = {"hrnet": "hrnet_w18_small", "segformer": "mit_b0"}


def overrides_of(name):
    # experiment=bundled would need its data sets.
    is_experiment = name != "bundled" and (CONFIGS / "experiment" / f"{name}.yaml").exists()
    chosen = f"experiment={name}" if is_experiment else f"model={name}"
    has_encoder = "encoder" in load_config("train", [chosen])["model"]
    small = [f"model.encoder={SMALL_ENCODERS.get(name, 'test_resnet')}"] if has_encoder else []
    return [chosen, *small, "budget=smoke", "input.mode=crop", "input.tile=96", "input.overlap=16"]


def photo_of(height, width):
    return np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)


@pytest.fixture(scope="module", params=MODELS)
def overrides(request):
    return overrides_of(request.param)


@pytest.fixture(scope="module")
def run(overrides):
    run = build_run(train_config([*overrides, "model.pretrained=false"]))
    run.network.to(memory_format=torch.channels_last)
    return run


@pytest.mark.parametrize("has_defect", [True, False])
def test_one_photo_trains_every_parameter_as_ddp_needs(run, has_defect):
    labels = np.zeros((40, 56), np.int32)
    labels[10:30, 8:40] = has_defect * (1 << 8 | 2)
    run.network.train().zero_grad()
    losses = run.task.losses(run.network, run.task.collate([Example("one", photo_of(40, 56), labels)]))
    total = sum(losses.values())
    total.backward()
    assert total.isfinite()
    gradients = {name: parameter.grad for name, parameter in run.network.named_parameters()}
    assert [name for name, gradient in gradients.items() if gradient is None or gradient.isnan().any()] == []


def test_opens_offline_and_predicts_at_any_size(run, tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    save_model(path, run.network, run.task.info)
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("reached for the network"))
    model = cbsnet.load(path)
    opened = {name: tensor.cpu() for name, tensor in load_model(path)[0].state_dict().items()}
    assert opened.keys() == run.network.state_dict().keys()
    assert all(torch.equal(tensor, opened[name]) for name, tensor in run.network.state_dict().items())
    assert model.runtime.startswith("OpenVINO") == (run.task.kind == "semantic" and not has_gpu())
    for size in [(1, 1), (17, 70)]:
        mask = model.predict(photo_of(*size))
        assert mask.shape == size
        assert mask.max() < len(model.classes)


def test_a_model_file_cannot_name_an_encoder_on_a_hub(run, tmp_path, monkeypatch):
    arguments = run.task.info.arguments | {"encoder": "tu-hf-hub:someone/model"}
    save_model(
        tmp_path / "model.safetensors", torch.nn.Linear(1, 1), replace(run.task.info, arguments=arguments)
    )
    monkeypatch.setattr("timm.create_model", lambda *_, **__: pytest.fail("the name reached timm"))
    with pytest.raises(UserError, match="encoder"):
        load_model(tmp_path / "model.safetensors")


def test_stops_without_the_weights_that_were_asked_for(overrides, tmp_path):
    with pytest.raises(UserError, match=r"model\.pretrained=false"):
        build_run(train_config([*overrides, f"model.pretrained={tmp_path / 'missing.pth'}"]))
