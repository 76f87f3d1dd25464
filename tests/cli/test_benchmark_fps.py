import csv
import re
import shutil

import pytest
import yaml
from typer.testing import CliRunner

from cbsnet.cli.benchmark_runs import runs_of
from cbsnet.cli.config import load_config
from cbsnet.cli.evaluate import evaluate
from cbsnet.cli.main import app
from cbsnet.cli.train import train
from cbsnet.inference.model_file import load_model
from cbsnet.studies.int8 import Int8
from cbsnet.training.run_folder import read_json, write_json
from tests.helpers import TINY_RUN
from tests.model_files import write_model


def benchmark(out, *overrides):
    arguments = ["benchmark-fps", "size=64", "images=2", f"run_dir={out}", *overrides]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def rows_in(folder):
    with (folder / "table.csv").open(encoding="utf-8") as file:
        return {row["Model"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train([*TINY_RUN, "trainer.max_steps=1", "data.count=10", "data.size=64", f"run_dir={folder}"])
    return folder


def copy_of(run, folder, miou, setting=("", "")):
    shutil.copytree(run, folder)
    write_json(folder / "metrics.json", read_json(run / "metrics.json") | {"test": {"miou": miou}})
    (folder / "config.yaml").write_text((run / "config.yaml").read_text().replace(*setting))


def test_needs_no_run_and_no_download(tmp_path, monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", None)
    result = benchmark(tmp_path, "models=[sddnet,crack_solo]")
    assert result.exit_code == 0, result.output
    assert all(words in result.output for words in ("PyTorch", "approximation", "crack_solo is untrained"))
    rows = rows_in(tmp_path)
    assert "mIoU, %" not in rows["sddnet"]
    for cost in ("Params, M", "GFLOPs", "Peak memory, MiB"):
        assert 0 < float(rows["sddnet"][cost]) < float(rows["crack_solo"][cost])
    assert benchmark(tmp_path, "models=sddnet").exit_code == 0
    assert list(rows_in(tmp_path)) == ["sddnet"]


def test_runs_give_their_own_network_and_their_miou_beside_the_papers(tmp_path, run):
    runs = tmp_path / "桥 1, north"
    copy_of(run, runs / "first", 0.4)
    copy_of(run, runs / "second", 0.6, ("\nseed: 0", "\nseed: 1"))
    result = benchmark(tmp_path, "models=[cbsnet,sddnet]", f"runs={runs}")
    assert "50.00 ± 14.14" in result.output
    assert "(synthetic data) for 1 steps, without ImageNet weights" in result.output
    rows = rows_in(tmp_path)
    count = sum(parameter.numel() for parameter in load_model(run)[0].parameters())
    assert float(rows["cbsnet"]["Params, M"]) == pytest.approx(count / 1e6)
    assert (rows["cbsnet"]["mIoU, % (paper)"], rows["sddnet"]["mIoU, %"]) == ("78.51", "")


def test_refuses_to_average_runs_that_are_not_repeats(tmp_path, run):
    copy_of(run, tmp_path / "first", 0.4)
    copy_of(run, tmp_path / "second", 0.6, ("eca: true", "eca: false"))
    result = benchmark(tmp_path, f"runs={tmp_path}")
    assert (result.exit_code, "differ in model.eca" in result.output) == (2, True)


def test_of_shared_runs_a_study_gives_only_its_own(tmp_path, run):
    copy_of(run, tmp_path / "study" / "runs" / "own", 0.4)
    copy_of(run, tmp_path / "study" / "runs" / "other", 0.6, ("eca: true", "eca: false"))
    write_json(tmp_path / "study" / "study.json", {"runs": {"cbsnet": [str(tmp_path / "study/runs/own")]}})
    assert benchmark(tmp_path, "models=cbsnet", f"runs={tmp_path / 'study'}").exit_code == 0
    assert float(rows_in(tmp_path)["cbsnet"]["mIoU, %"]) == 40


def test_a_run_is_of_the_nearest_model_among_those_of_its_class(tmp_path, run):
    copy_of(run, tmp_path / "full", 0.4)
    copy_of(run, tmp_path / "lite", 0.6)
    config = yaml.safe_load((run / "config.yaml").read_text())
    config["model"] = load_config("train", ["model=cbsnet_lite", "model.pretrained=false"])["model"]
    (tmp_path / "lite" / "config.yaml").write_text(yaml.safe_dump(config))
    runs = runs_of({"cbsnet": {}, "cbsnet_lite": {}}, tmp_path)
    assert {name: [each.path.name for each in found] for name, found in runs.items()} == {
        "cbsnet": ["full"],
        "cbsnet_lite": ["lite"],
    }


def test_compares_runtimes_and_peers_on_tiles_and_on_a_whole_photo(tmp_path, run, monkeypatch):
    run = shutil.copytree(run, tmp_path / "run")
    write_model(run / "checkpoints" / "best.safetensors", resize=64, classes=load_model(run)[1].classes)
    models = ["models=cbsnet", "peers=sddnet", f"runs={run}"]
    monkeypatch.setattr(
        "cbsnet.studies.runtime_speed.best_int8",
        lambda floats, photos, _: Int8(floats.quantised(photos[:4], cautious=True), cautious=True),
    )
    result = benchmark(tmp_path, *models, "runtimes=openvino", "precisions=[fp32,int8]", "megapixels=0.01")
    assert result.exit_code == 0, result.output
    with (tmp_path / "table.csv").open(encoding="utf-8") as file:
        rows = {(row["Model"], row["Runtime"], row["Precision"]): row for row in csv.DictReader(file)}
    assert len(rows) == 8
    ms = {key: float(row["Median, ms"]) for key, row in rows.items()}
    ours = "cbsnet", "openvino", "int8"
    assert float(rows[ours]["× pytorch fp32"]) == pytest.approx(
        ms["cbsnet", "pytorch", "fp32"] / ms[ours], rel=1e-3
    )
    assert float(rows[ours]["× plain fp32"]) == pytest.approx(
        ms["cbsnet", "plain", "fp32"] / ms[ours], rel=1e-3
    )
    assert float(rows[ours]["× sddnet"]) == pytest.approx(
        ms["sddnet", "openvino", "int8"] / ms[ours], rel=1e-3
    )
    scored = 100 * evaluate([f"run_dir={run}", "trainer.precision=fp32"])["test"]["miou"]
    assert scored > 1
    assert float(rows["cbsnet", "openvino", "fp32"]["mIoU, %"]) == pytest.approx(scored, abs=0.1)
    assert rows["sddnet", "openvino", "fp32"]["mIoU, %"] == ""
    tiles, photo = ((tmp_path / name).read_text(encoding="utf-8") for name in ("table.md", "table-photo.md"))
    assert re.findall(r"In int8, (\w+) keeps", tiles) == ["cbsnet"]
    assert "× sddnet in openvino" in photo
    assert "sddnet is untrained" in photo
    assert (tmp_path / "speed-accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_leaves_a_studys_table_alone(tmp_path):
    (tmp_path / "table.csv").write_text("hours of work")
    assert benchmark(tmp_path, "models=sddnet").exit_code == 2
    assert (tmp_path / "table.csv").read_text() == "hours of work"


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("models=[sddnet,nonet]", "Choose from"),
        ("models=[]", "at least one"),
        ("size=100", "multiple of 32"),
        ("images=0", "at least 1"),
        ("images=many", "images"),
        ("runtimes=tensorrt", "among pytorch"),
        ("megapixels=-1", "from 0"),
        ("peers=crack_solo", "semantic models"),
        ("runs=nowhere", "no finished run"),
    ],
)
def test_wrong_settings_are_named_before_anything_is_written(tmp_path, override, cause):
    result = benchmark(tmp_path / "out", override)
    assert result.exit_code == 2
    assert cause in result.output
    assert not (tmp_path / "out").exists()
