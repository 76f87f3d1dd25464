import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import cbsnet
from cbsnet.errors import UserError
from cbsnet.inference import loading
from cbsnet.inference.conversion import check, to_openvino
from cbsnet.inference.graphs import SemanticGraph
from cbsnet.inference.model_file import load_model, save_model
from cbsnet.inference.predictor import SemanticPredictor
from cbsnet.inference.torch_runtime import CudaGraphRuntime, TorchRuntime
from cbsnet.models.cbsnet import CBSNet
from tests.model_files import PHOTO, agreement, write_model

SIZES = [(1, 1), (1, 200), (33, 95), (97, 130), (200, 256)]  # from one tile to nine


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "model.safetensors")


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(loading, "has_gpu", lambda: False)


def test_openvino_gives_pytorchs_mask_at_any_size(file):
    ours, theirs = (cbsnet.load(file, runtime=name, precision="fp32") for name in ("openvino", "pytorch"))
    assert len(np.unique(theirs.predict(PHOTO))) > 2
    for height, width in SIZES:
        photo = PHOTO[:height, :width, ::-1]
        assert agreement(ours.predict(photo), theirs.predict(photo)) > 0.999


def test_a_cpu_gets_openvino_and_none_is_the_bundled_model(file, no_gpu, monkeypatch):
    monkeypatch.setattr(cbsnet, "BUNDLED_MODEL", file)
    model = cbsnet.load()
    assert (model.runtime[:10], model.fingerprint) == ("OpenVINO, ", cbsnet.load(file).fingerprint)
    assert agreement(model.predict(PHOTO), cbsnet.load(file, precision="fp32").predict(PHOTO)) > 0.9


def test_the_fingerprint_follows_content_runtime_and_precision(file, tmp_path):
    (tmp_path / "copy").write_bytes(file.read_bytes())
    other = write_model(tmp_path / "other", seed=1)
    choices = [(file, "pytorch", "fp32"), (file, "pytorch", "bf16"), (file, "openvino", "fp32")]
    choices += [(other, "pytorch", "fp32"), (tmp_path / "copy", "pytorch", "fp32")]
    *distinct, copied = (cbsnet.load(path, runtime=r, precision=p).fingerprint for path, r, p in choices)
    assert (len(set(distinct)), copied) == (4, distinct[0])


@pytest.mark.parametrize("runtime", loading.RUNTIMES)
def test_a_mask_depends_on_no_other_thread_and_no_earlier_photo(file, runtime):
    photos = [PHOTO, PHOTO[::-1], PHOTO[:90, :90], PHOTO[:190], PHOTO[50:, 100:]]
    alone = list(map(cbsnet.load(file, runtime=runtime).predict, photos[::-1]))[::-1]
    with ThreadPoolExecutor(3) as threads:
        together = threads.map(cbsnet.load(file, runtime=runtime).predict, photos * 2)
    assert all(map(np.array_equal, together, alone * 2))
    assert torch.is_grad_enabled()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_worker_predicts_what_its_parent_does(file):
    model, photos = cbsnet.load(file, runtime="openvino", precision="fp32"), (PHOTO, PHOTO[:50, :50])
    masks = list(map(model.predict, photos))

    def work():
        for each in (model, cbsnet.load(file, runtime="openvino", precision="fp32")):
            assert min(map(agreement, map(each.predict, photos), masks)) > 0.999

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join(120)
    worker.kill()
    assert worker.exitcode == 0


def test_a_network_that_cannot_be_compiled_for_one_size_still_runs(tmp_path):
    """In bfloat16, OpenVINO has no kernel for the padded pooling of this dilated encoder."""
    file = write_model(tmp_path / "model", "pspnet")
    ours, theirs = (cbsnet.load(file, runtime=name).predict(PHOTO) for name in ("openvino", "pytorch"))
    assert agreement(ours, theirs) > 0.9


def test_logits_are_doubled_by_a_convolution_that_matches_pytorch(file):
    graph = SemanticGraph(*load_model(file))
    model = to_openvino(graph)
    assert "GroupConvolutionBackpropData" in [op.get_type_name() for op in model.get_ops()]
    assert check(model, graph) < 1e-5


def test_float16_weights_open(file, tmp_path):
    network, info = load_model(file)
    save_model(tmp_path / "half", network.half(), info)
    half, full = (cbsnet.load(path, precision="fp32") for path in (tmp_path / "half", file))
    assert agreement(half.predict(PHOTO), full.predict(PHOTO)) > 0.98


def test_a_network_that_converts_wrongly_runs_in_pytorch(tmp_path, no_gpu, monkeypatch):
    file, forward = write_model(tmp_path / "model", seed=2), CBSNet.forward
    monkeypatch.setattr(CBSNet, "forward", lambda self, photos: forward(self, photos) * int(photos.shape[2]))
    assert cbsnet.load(file).runtime.startswith("PyTorch")
    with pytest.raises(UserError, match="differs from PyTorch"):
        cbsnet.load(file, runtime="openvino")


@pytest.mark.parametrize(("choice", "cause"), [("runtime", "openvino or pytorch"), ("precision", "export")])
def test_wrong_choices_are_named(file, choice, cause):
    with pytest.raises(UserError, match=cause):
        cbsnet.load(file, **{choice: "int8"})


@pytest.mark.parametrize(
    "change",
    [
        *({"overlap": 96}, {"tile": 1, "overlap": 0}, {"tile": 96.5}, {"overview": 0}),
        *({"resize": 0}, {"resize": 100_000}),
        *({"untaught": ("rust",)}, {"classes": ("background", "crack")}, {"classes": (0, 1, 2, 3)}),
    ],
)
def test_impossible_settings_in_a_file_are_refused(file, tmp_path, change):
    network, info = load_model(file)
    save_model(tmp_path / "model", network, replace(info, **change))
    with pytest.raises(UserError, match="impossible"):
        cbsnet.load(tmp_path / "model")


def test_cuda_graphs_feed_and_read_the_captured_tensors(file, monkeypatch):
    """CUDA is imitated: a replay repeats the captured call, on its input and into its outputs."""
    network, info = load_model(file)
    graph, calls, captures = SemanticGraph(network, info), [], []
    graph.register_forward_hook(lambda _, inputs, outputs: calls.append((inputs, outputs)))

    @contextmanager
    def capture(recording, **_):
        yield
        assert not torch.is_autocast_cache_enabled()
        inputs, outputs = calls[-1]
        recording.replay = torch.no_grad()(lambda: list(map(torch.Tensor.copy_, outputs, graph(*inputs))))
        captures.append(recording)

    fakes = {"CUDAGraph": SimpleNamespace, "Stream": Mock, "current_stream": Mock, "stream": nullcontext}
    for name, fake in (fakes | {"graph": capture}).items():
        monkeypatch.setattr(torch.cuda, name, fake)
    # On a GPU, this is where a result leaves the tensor that the next replay overwrites.
    monkeypatch.setattr(torch.Tensor, "cpu", torch.Tensor.clone)
    replayed = SemanticPredictor(CudaGraphRuntime(graph, torch.float32, one_size=False), info)
    for photo in (PHOTO, PHOTO[::-1], PHOTO[:50, :50]):
        assert (
            agreement(replayed.predict(photo), SemanticPredictor(TorchRuntime(graph), info).predict(photo))
            == 1
        )
    assert len(captures) == 1
