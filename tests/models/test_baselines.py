import pytest
import timm
import torch
from safetensors.torch import save_file
from segmentation_models_pytorch.encoders import get_encoder
from torchvision.models.segmentation import fcn_resnet50
from torchvision.transforms.functional import normalize

from cbsnet.cli.config import build
from cbsnet.cli.train import build_run, train_config
from cbsnet.data.examples import read_example
from cbsnet.errors import UserError
from cbsnet.inference.graphs import network_input
from cbsnet.models.baselines.convolutional import FCN, HRNet, PSPNet
from cbsnet.models.baselines.sddnet import SDDNet
from cbsnet.models.baselines.segformer import SegFormer


@pytest.mark.parametrize(
    ("name", "millions"), [("resunet", 43.93), ("hrnet", 29.53), ("segformer", 47.23), ("utcdnet", 46.92)]
)
def test_sizes_are_those_of_the_papers_table_6(name, millions, monkeypatch):
    # MiT's constructor reads the values of a linspace, which has none on the meta device.
    monkeypatch.setattr(torch, "linspace", lambda *span, real=torch.linspace, **_: real(*span, device="cpu"))
    with torch.device("meta"):
        network = build(train_config([f"model={name}", "model.pretrained=false"]), "model", num_classes=4)
    count = sum(parameter.numel() for parameter in network.parameters())
    assert count == pytest.approx(millions * 1e6, rel=0.005)


def test_a_swapped_model_gives_the_run_its_name():
    config = train_config(["experiment=cbsnet_dice", "model=sddnet"])
    assert config["name"] == "sddnet"
    assert type(build_run(config).network) is SDDNet
    assert train_config(["name=mine", "model=sddnet"])["name"] == "mine"


def test_fcn_computes_what_torchvisions_does():
    theirs, ours = fcn_resnet50(weights_backbone=None, num_classes=3).eval(), FCN(3).eval()
    ours.encoder.stages.load_state_dict(theirs.backbone.state_dict())
    torch.nn.Sequential(*ours.decoder, ours.head).load_state_dict(theirs.classifier.state_dict())
    photos = torch.rand(1, 3, 64, 64)
    with torch.no_grad():
        expected = theirs(normalize(photos, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))["out"]
        torch.testing.assert_close(ours(photos), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("network", "encoder", "published"),
    [
        (PSPNet, "test_resnet", timm.create_model),
        (HRNet, "hrnet_w18_small", timm.create_model),
        (SegFormer, "mit_b0", get_encoder),
    ],
)
def test_the_whole_encoder_takes_its_weights_from_a_file(tmp_path, network, encoder, published):
    weights = published(encoder).state_dict()
    save_file(weights, tmp_path / "weights.safetensors")
    loaded = network(2, str(tmp_path / "weights.safetensors"), encoder).encoder.state_dict()
    assert all(torch.equal(tensor, weights[key.partition(".")[2]]) for key, tensor in loaded.items())


def test_segformer_stops_when_its_weights_do_not_download(monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError("no route to the hub")

    monkeypatch.setattr("segmentation_models_pytorch.encoders.hf_hub_download", unreachable)
    with pytest.raises(UserError, match=r"(?s)mit_b0: no route to the hub.*model.pretrained=false"):
        SegFormer(2, pretrained=True, encoder="mit_b0")


def test_the_smallest_crop_trains_alone():
    assert PSPNet(2, encoder="test_resnet")(torch.rand(1, 3, 32, 32)).shape == (1, 2, 32, 32)
    assert HRNet(2, encoder="hrnet_w18_small")(torch.rand(1, 3, 32, 32)).shape == (1, 2, 32, 32)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("size", [(32, 32), (9, 20)])
def test_a_tiny_photo_is_predicted_as_by_the_traced_network(size):
    torch.manual_seed(0)
    network, photos = SDDNet(2).eval(), torch.rand(1, 3, *size)
    traced = torch.jit.trace(network, torch.zeros(1, 3, 96, 128), check_trace=False)
    torch.testing.assert_close(network(photos), traced(photos), rtol=0, atol=1e-6)


def test_side_outputs_add_their_mean_loss_and_leave_the_prediction_alone():
    small = ["model.encoder=test_resnet", "model.pretrained=false", "budget=smoke", "data.size=64"]
    run = build_run(train_config(["model=utcdnet", "loss=ce", *small]))
    example = read_example(run.data.part(run.data.new_split(), "train")[0])
    photos, masks, _ = batch = run.task.collate([example])
    network = run.network.eval()
    final, *sides = network(network_input(photos), side_outputs=True)
    torch.testing.assert_close(network(network_input(photos)), final)
    entropies = [torch.nn.functional.cross_entropy(logits, masks.long()) for logits in (final, *sides)]
    expected = {"ce": entropies[0], "sides": (entropies[1] + entropies[2]) / 2}
    torch.testing.assert_close(run.task.losses(network, batch), expected)
