from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import cbsnet
from cbsnet.errors import UserError
from cbsnet.inference.model_file import ModelInfo, load_model, save_model
from cbsnet.models.cbsnet import CBSNet
from tests.helpers import TINY_ARGUMENTS

INFO = ModelInfo(
    kind="semantic",
    architecture="cbsnet.models.cbsnet.CBSNet",
    arguments={"num_classes": 2, **TINY_ARGUMENTS},
    classes=("background", "渗水"),
    resize=None,
    tile=64,
    overlap=16,
)


@pytest.fixture
def network():
    return CBSNet(**INFO.arguments).eval()


def test_a_model_survives_saving(tmp_path, network):
    save_model(tmp_path / "model.safetensors", network.to(memory_format=torch.channels_last), INFO)
    loaded, info = load_model(tmp_path / "model.safetensors")
    photos = torch.rand(1, 3, 32, 48)
    assert info == INFO
    torch.testing.assert_close(loaded(photos), network(photos))


@pytest.mark.parametrize("resize", [None, 64])
def test_predicts_at_the_photos_size_from_an_array_or_a_path(tmp_path, network, resize):
    save_model(tmp_path / "model.safetensors", network, replace(INFO, resize=resize))
    photo = np.random.default_rng(0).integers(256, size=(50, 150, 3), dtype=np.uint8)
    Image.fromarray(photo).save(tmp_path / "photo.png")
    model = cbsnet.load(tmp_path / "model.safetensors")
    assert model.predict(photo[:, ::-1]).shape == (50, 150)
    np.testing.assert_array_equal(model.predict(photo), model.predict(str(tmp_path / "photo.png")))
    with pytest.raises(UserError, match="uint8"):
        model.predict(photo / 255)


@pytest.mark.parametrize("architecture", ["pathlib.Path", "cbsnet.models.encoder.Path", "torch.nn.Identity"])
def test_a_model_file_can_name_only_our_networks(tmp_path, network, architecture):
    save_model(tmp_path / "model.safetensors", network, replace(INFO, architecture=architecture))
    with pytest.raises(UserError, match="Only networks in"):
        cbsnet.load(tmp_path / "model.safetensors")


@pytest.mark.parametrize("argument", ["reduced_channels", "heads"])
def test_a_small_file_cannot_describe_a_network_that_fills_memory(tmp_path, network, argument):
    save_model(tmp_path / "model", network, replace(INFO, arguments=INFO.arguments | {argument: 10**12}))
    with pytest.raises(UserError, match="far larger than its weights"):
        cbsnet.load(tmp_path / "model")


def test_missing_and_cut_off_files_are_named(tmp_path, network):
    path = tmp_path / "model.safetensors"
    with pytest.raises(UserError, match="no trained model"):
        cbsnet.load(tmp_path)
    save_model(path, network, INFO)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match="damaged"):
        cbsnet.load(path)
