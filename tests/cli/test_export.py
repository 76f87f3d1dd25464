import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from typer.testing import CliRunner

import cbsnet
from cbsnet.cli.evaluate import evaluate
from cbsnet.cli.main import app
from cbsnet.cli.train import train
from cbsnet.data.readers.file_sample import FileSample
from cbsnet.errors import UserError
from cbsnet.inference.export import OnnxExport, OpenVinoExport
from cbsnet.inference.model_file import load_model
from cbsnet.inference.openvino_files import Serialised
from cbsnet.models.cbsnet import CBSNet
from cbsnet.studies import int8
from cbsnet.training.run_folder import read_json
from tests.helpers import TINY_RUN, write_drawn_folder
from tests.model_files import CLASSES, PHOTO, agreement, write_model

FILES = {"onnx": "model.onnx", "openvino": "model.xml"}


def export(run, kind, out, *options):
    arguments = ["export", str(run), "--format", kind, "--out", str(out), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    file = write_model(folder / "model.safetensors", untaught=("spalling",))
    assert [export(file, kind, folder / name).exit_code for kind, name in FILES.items()] == [0, 0]
    return folder


@pytest.fixture
def folder(exports, tmp_path):
    return shutil.copytree(exports, tmp_path / "桥 1, north")


@pytest.mark.parametrize("name", FILES.values())
def test_an_export_carries_its_classes_and_gives_pytorchs_mask(folder, name):
    model = cbsnet.load(folder / name, precision="fp32")
    original = cbsnet.load(folder / "model.safetensors", runtime="pytorch", precision="fp32")
    assert (model.classes, model.info) == (CLASSES, original.info)
    assert {1, 3} <= set(np.unique(model.predict(PHOTO))) <= {0, 1, 3}
    for photo in (PHOTO, PHOTO[:1, :1], PHOTO[:45, :77]):
        assert agreement(model.predict(photo), original.predict(photo)) > 0.999


def test_the_bundled_model_is_the_default(exports, tmp_path, monkeypatch):
    monkeypatch.setattr("cbsnet.cli.export.BUNDLED_MODEL", exports / "model.safetensors")
    CliRunner().invoke(app, ["export", "--format", "onnx", "--out", str(tmp_path / "model.onnx")])
    assert (tmp_path / "model.onnx").read_bytes() == (exports / "model.onnx").read_bytes()


def test_the_weights_do_not_replace_the_model_itself(folder):
    file = (folder / "model.safetensors").replace(folder / "model.bin")
    assert "the model itself" in export(file, "openvino", folder / "model.xml").output


@pytest.mark.parametrize("name", ["model.xml", "new.xml"])
@pytest.mark.parametrize("failing", [".xml", ".bin"])
def test_a_pair_of_files_is_written_whole_or_not_at_all(folder, monkeypatch, name, failing):
    before, faults, rename = {path: path.read_bytes() for path in folder.iterdir()}, [failing], Path.replace
    monkeypatch.setattr(
        "cbsnet.inference.export.described", lambda *_: Serialised(b"other layers", b"other weights")
    )

    def rename_unless_locked(partial, target):
        if target.suffix in faults:
            raise PermissionError(faults.pop())
        return rename(partial, target)

    monkeypatch.setattr(Path, "replace", rename_unless_locked)
    with pytest.raises(PermissionError):
        OpenVinoExport(None, None).write(folder / name)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_onnx_file_follows_the_standard(exports):
    onnx.checker.check_model(exports / "model.onnx", full_check=True)


@pytest.mark.parametrize(
    ("network", "kind"),
    [("lite", "onnx"), ("am_solov2", "onnx"), ("crack_solo", "onnx"), ("crack_solo", "openvino")],
)
def test_other_networks_export(tmp_path, network, kind):
    file, photo = write_model(tmp_path / "model.safetensors", network), PHOTO[:70, :90]
    assert export(file, kind, tmp_path / FILES[kind]).exit_code == 0
    model, original = (
        cbsnet.load(tmp_path / FILES[kind], precision="fp32"),
        cbsnet.load(file, precision="fp32"),
    )
    assert agreement(model.predict(photo), original.predict(photo)) > 0.99
    if network == "crack_solo":
        scores = [[found.score for found in each.instances(photo)] for each in (model, original)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3) != []


@pytest.mark.parametrize(("network", "cause"), [("mask_rcnn", "PyTorch alone"), ("pspnet", "cannot hold")])
def test_what_cannot_be_exported_is_refused_in_a_line(tmp_path, capfd, network, cause):
    result = export(write_model(tmp_path / "model", network), "onnx", tmp_path / "model.onnx")
    assert (result.exit_code, cause in result.output, capfd.readouterr().out) == (2, True, "")


@pytest.mark.parametrize(("kind", "name"), FILES.items())
def test_an_export_that_fails_its_check_replaces_nothing(folder, monkeypatch, kind, name):
    before, forward = {path: path.read_bytes() for path in folder.iterdir()}, CBSNet.forward
    monkeypatch.setattr(CBSNet, "forward", lambda self, photos: forward(self, photos) * int(photos.shape[2]))
    result = export(folder / "model.safetensors", kind, folder / name)
    assert (result.exit_code, "differs from PyTorch" in result.output) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("kind", "out", "options", "cause"),
    [
        ("onnx", "model.safetensors", [], "such as model.onnx"),
        ("openvino", "", [], "such as model.xml"),
        ("openvino", "notes.xml", [], "would replace"),
        ("openvino", "new.xml", ["--int8"], "run's folder"),
        ("onnx", "notes.jpg", [], "would replace"),
        ("openvino", "notes.jpg", [], "would replace"),
    ],
)
def test_wrong_usage_writes_nothing(folder, kind, out, options, cause):
    for name in ("notes.bin", "notes.jpg"):
        (folder / name).write_text("hours of work")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = export(folder / "model.safetensors", kind, folder / out, *options)
    assert (result.exit_code, cause in result.output) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("model.onnx", lambda content: content[:-500], "damaged"),
        ("model.onnx", lambda content: b"", "not a cbsnet model"),
        ("model.onnx", lambda content: content.replace(b'version": 1', b'version": 2'), "newer cbsnet"),
        (
            "model.xml",
            lambda content: content.replace(b"version&quot;: 1", b"version&quot;: 2"),
            "newer cbsnet",
        ),
        ("model.xml", lambda content: content[:-500], "damaged"),
        (
            "model.xml",
            lambda content: content.replace(b"&quot;crack&quot;, ", b"").replace(
                b"classes&quot;: 4", b"classes&quot;: 3"
            ),
            "do not fit",
        ),
        ("model.bin", lambda content: content[::-1], "not exported with"),
    ],
)
def test_damaged_and_newer_files_are_named(folder, name, change, cause):
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=cause):
        cbsnet.load(folder / name.replace(".bin", ".xml"))


def test_missing_weights_are_named(folder):
    (folder / "model.bin").unlink()
    with pytest.raises(UserError, match=r"beside it, in model\.bin"):
        cbsnet.load(folder / "model.xml")


@pytest.mark.parametrize("in_a_node", [False, True])
def test_an_onnx_file_cannot_make_us_read_another(folder, monkeypatch, in_a_node):
    monkeypatch.chdir(folder)
    proto = onnx.load("model.onnx")
    constant = next(node for node in proto.graph.node if node.op_type == "Constant")
    tensor = constant.attribute[0].t if in_a_node else proto.graph.initializer[0]
    (folder / "other").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "other")
    tensor.ClearField("raw_data")
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    with pytest.raises(UserError, match="other files"):
        cbsnet.load("model.onnx")


@pytest.mark.parametrize(("kind", "writer"), [("openvino", OpenVinoExport), ("onnx", OnnxExport)])
def test_int8_calibrates_on_training_photos_and_reports_on_test_photos(tmp_path, monkeypatch, kind, writer):
    root, run, out = write_drawn_folder(tmp_path / "set"), tmp_path / "run", tmp_path / FILES[kind]
    train([*TINY_RUN, "trainer.max_steps=1", "data=folder", f"data.root={root}", f"run_dir={run}"])
    write_model(run / "checkpoints" / "best.safetensors", resize=64, classes=load_model(run)[1].classes)
    moved = root.rename(tmp_path / "moved")
    assert "--data" in export(run, kind, out, "--int8").output

    read, calibrated, photo_of, quantised = [], set(), FileSample.photo, writer.quantised
    monkeypatch.setattr(FileSample, "photo", lambda sample: read.append(sample.name) or photo_of(sample))
    monkeypatch.setattr(
        writer,
        "quantised",
        lambda *given, **how: calibrated.update(() if how else read) or quantised(*given, **how),
    )
    monkeypatch.setattr(int8, "_TOLERATED_LOSS", -100)  # so that the cautious way is tried too
    result = export(run, kind, out, "--int8", "--data", str(moved))
    assert calibrated == read_json(run / "split.json")["train"].keys()

    model = cbsnet.load(out)
    assert "int8" in model.runtime
    assert agreement(model.predict(PHOTO), cbsnet.load(run).predict(PHOTO)) > 0.7
    scored = evaluate([f"run_dir={run}", "data=folder", f"data.root={moved}", "trainer.precision=fp32"])
    reported = float(re.search(r"([\d.]+)% in float32", result.output)[1])
    assert reported == pytest.approx(100 * scored["test"]["miou"], abs=0.05)
    assert reported > 1


def test_a_safetensors_export_is_half_the_size_and_gives_the_same_mask(folder):
    original, small = folder / "model.safetensors", folder / "small.safetensors"
    assert export(original, "safetensors", small).exit_code == 0
    assert small.stat().st_size < 0.52 * original.stat().st_size
    before, after = (cbsnet.load(file, runtime="pytorch", precision="fp32") for file in (original, small))
    assert after.info == before.info
    assert np.mean(after.predict(PHOTO) == before.predict(PHOTO)) > 0.99


def test_nothing_is_exported_over_the_model_of_a_run(tmp_path, folder):
    (tmp_path / "checkpoints").mkdir()
    best = write_model(tmp_path / "checkpoints" / "best.safetensors")
    before = best.read_bytes()
    for source in (tmp_path, folder / "model.safetensors"):
        assert export(source, "safetensors", best).exit_code == 2
    assert best.read_bytes() == before
