import itertools

import pytest
import timm
import torch
from safetensors.torch import save_file

from cbsnet.errors import UserError
from cbsnet.models.blocks import ChannelFusion, EfficientChannelAttention
from cbsnet.models.cbsnet import CBSNet
from cbsnet.models.encoder import Encoder
from cbsnet.models.transformer import StandardAttention, TransposedAttention
from tests.helpers import TINY_ARGUMENTS


def test_has_the_papers_number_of_parameters():
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in CBSNet(4).parameters())
    assert count == pytest.approx(28.63e6, rel=0.01)


@pytest.mark.parametrize(
    ("transformer", "aux_branch", "eca"),
    list(itertools.product(["mdta", "standard", "none"], *[[True, False]] * 2)),
)
def test_each_ablation_has_just_its_modules_and_trains_them_all(transformer, aux_branch, eca):
    network = CBSNet(3, transformer=transformer, aux_branch=aux_branch, eca=eca, **TINY_ARGUMENTS)
    kinds = {type(module) for module in network.modules()}
    assert (TransposedAttention in kinds) == (transformer == "mdta")
    assert (StandardAttention in kinds) == (transformer == "standard")
    assert (ChannelFusion in kinds) == (aux_branch and transformer != "none")
    assert (EfficientChannelAttention in kinds) == eca
    network(torch.rand(2, 3, 40, 56)).square().mean().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


@pytest.mark.parametrize("size", [(1, 1), (17, 250), (64, 64), (97, 33)])
@pytest.mark.parametrize("classes", [2, 21])
def test_takes_any_size_and_any_number_of_classes(size, classes):
    logits = CBSNet(classes, **TINY_ARGUMENTS).eval()(torch.rand(1, 3, *size))
    assert logits.shape == (1, classes, *size)
    assert logits.isfinite().all()


def test_mdta_follows_its_equations_head_by_head():
    torch.manual_seed(0)
    attention, features = TransposedAttention(6, heads=2), torch.randn(1, 6, 4, 5)
    attention.temperature.data = torch.tensor([2.0, 5.0]).view(2, 1, 1)
    queries, keys, values = attention.project_in(features)[0].reshape(3, 2, 3, 20)
    heads = []
    for query, key, value, temperature in zip(queries, keys, values, (2, 5), strict=True):
        cosines = torch.cosine_similarity(query[:, None], key[None], dim=2)
        heads.append((temperature * cosines).softmax(dim=1) @ value)
    expected = attention.project_out(torch.cat(heads).view(1, 6, 4, 5))
    torch.testing.assert_close(attention(features), expected)


def test_standard_attention_matches_pytorchs():
    ours, theirs = StandardAttention(8, heads=2), torch.nn.MultiheadAttention(8, 2, batch_first=True)
    theirs.in_proj_weight.data, theirs.in_proj_bias.data = (
        ours.project_in.weight.flatten(1),
        ours.project_in.bias,
    )
    theirs.out_proj.weight.data, theirs.out_proj.bias.data = (
        ours.project_out.weight.flatten(1),
        ours.project_out.bias,
    )
    features = torch.randn(2, 8, 3, 5)
    tokens = features.flatten(2).mT
    torch.testing.assert_close(ours(features).flatten(2).mT, theirs(tokens, tokens, tokens)[0])


@pytest.mark.parametrize(("name", "save"), [("weights.safetensors", save_file), ("weights.pth", torch.save)])
def test_loads_imagenet_weights_from_a_file(tmp_path, name, save):
    weights = timm.create_model("test_resnet").state_dict()
    save(weights, tmp_path / name)
    loaded = Encoder("test_resnet", 4, str(tmp_path / name)).stages.state_dict()
    assert all(torch.equal(tensor, weights[key]) for key, tensor in loaded.items())


@pytest.mark.parametrize("fault", ["missing", "damaged", "of another network", "offline"])
def test_weights_that_cannot_be_had_stop_with_the_ways_out(tmp_path, monkeypatch, fault):
    path = tmp_path / "weights.safetensors"
    if fault == "damaged":
        path.write_text("not weights")
    if fault == "of another network":
        save_file(timm.create_model("test_byobnet").state_dict(), path)

    def unreachable(*_, **__):
        raise ConnectionError("no route to the hub")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", unreachable)
    with pytest.raises(UserError, match=r"(?s)model.pretrained=PATH.*model.pretrained=false"):
        Encoder("test_resnet", 4, True if fault == "offline" else str(path))


@pytest.mark.parametrize("name", ["hf-hub:someone/model", "resnet5O", "test_convnext"])
def test_refuses_encoders_that_it_cannot_use(name):
    with pytest.raises(UserError, match=name):
        Encoder(name, 4)


def test_a_shortened_encoder_keeps_the_first_blocks_of_its_weights(tmp_path):
    whole = timm.create_model("resnet18")
    save_file(whole.state_dict(), tmp_path / "weights.safetensors")
    stages = Encoder("resnet18", 4, str(tmp_path / "weights.safetensors"), blocks=1).stages
    assert [len(stages[name]) for name in ("layer1", "layer2", "layer3")] == [1, 1, 1]
    assert torch.equal(stages["layer3"][0].conv1.weight, whole.layer3[0].conv1.weight)
    with pytest.raises(UserError, match="for a ResNet"):
        Encoder("mobilenetv3_small_050", 5, blocks=1)
