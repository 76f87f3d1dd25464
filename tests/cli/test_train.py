import json
import re

import numpy as np
import pytest
from sklearn.metrics import jaccard_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

import cbsnet
from cbsnet.cli.config import CONFIGS, load_config
from cbsnet.cli.main import app
from cbsnet.cli.train import build_run, train_config
from cbsnet.data.drawn import drawn_set
from cbsnet.data.palette import write_mask
from cbsnet.inference.model_file import load_model, save_model
from cbsnet.training.run_folder import RunFolder
from tests.helpers import TINY_RUN, write_drawn_folder

LEARNING = [
    *TINY_RUN,
    "data.size=96",
    "data.count=40",
    "input.mode=crop",
    "input.augment=none",
    "loss=ce_dice",
]
LEARNING += ["trainer.max_steps=90", "trainer.validate_every=30", "optimiser.lr=0.005"]

# The classes, photos and test photos of each.
PUBLIC_SETS = {
    "cfd": (("crack",), 117, 12),
    "crack500": (("crack",), 230, 50),
    "crack_seg": (("crack",), 280, 50),
    "cracksight": (("crack",), 41, 9),
    "deepcrack": (("crack",), 537, 237),
    "mdmcs": (("crack", "spalling", "rebar"), 27, 3),
    "phinet": (("crack", "spalling"), 2192, 439),
}


def command(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def read(path):
    return json.loads(path.read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "桥 1, north"
    result = command("train", *LEARNING, f"run_dir={run}")
    assert result.exit_code == 0, result.output
    return run, result.output


def test_a_run_says_what_it_does_learns_and_leaves_its_records(trained):
    run, output = trained
    opening = "\n".join(output.splitlines()[:3])
    assert all(word in opening for word in ("synthetic", "smoke", str(run)))
    assert "(synthetic data)" in output
    history, metrics = read(run / "history.json"), read(run / "metrics.json")
    assert metrics["test"]["iou"]["spalling"] > 0.3
    assert f"{100 * metrics['test']['miou']:.2f}" in output
    assert metrics["val"]["miou"] == max(merit for _, merit in history["val/merit"])
    assert len(EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/dice")) == 90
    assert {path.name for path in (run / "plots").iterdir()} == {
        "losses.png",
        "confusion.png",
        "predictions-1.jpg",
    }


def test_the_saved_model_earns_the_saved_scores(trained):
    run, _ = trained
    samples = [
        each for each in drawn_set(count=40, size=96).samples if each.name in read(run / "split.json")["test"]
    ]
    model = cbsnet.load(run)
    truth, predicted = np.array([[each.mask(), model.predict(each.photo())] for each in samples]).swapaxes(
        0, 1
    )
    expected = jaccard_score(truth.ravel(), predicted.ravel(), labels=[2], average=None)[0]
    assert read(run / "metrics.json")["test"]["iou"]["spalling"] == pytest.approx(expected, abs=0.02)


def test_a_finished_run_is_shown_again_and_another_config_is_refused(trained):
    run, _ = trained
    before = contents(run)
    again = command("train", *LEARNING, f"run_dir={run}", "trainer.workers=1")
    other = command("train", *LEARNING, f"run_dir={run}", "seed=1")
    assert again.exit_code == 0 and "mIoU" in again.output
    assert other.exit_code == 2 and "seed: 0 there, 1 now" in other.output
    assert contents(run) == before


def test_evaluate_repeats_the_test_scores_and_overwrites_nothing(trained):
    run, _ = trained
    for name in ("drawn", "drawn-2"):
        before = contents(run)
        assert command("evaluate", f"run_dir={run}", "trainer.precision=fp32").exit_code == 0
        assert read(run / "evaluations" / name / "metrics.json")["test"] == read(run / "metrics.json")["test"]
        assert before.items() <= contents(run).items()


def test_evaluate_scores_all_of_another_set_on_the_shared_classes(trained, tmp_path):
    run, _ = trained
    root = write_drawn_folder(tmp_path / "spalls", seed=5, keep=[2])
    assert command("evaluate", f"run_dir={run}", "data=folder", f"data.root={root}").exit_code == 0
    metrics = read(run / "evaluations" / "spalls" / "metrics.json")
    assert metrics["photos"] == 12
    assert metrics["test"]["iou"] == {"crack": None, "spalling": metrics["test"]["miou"], "rebar": None}
    assert metrics["test"]["miou"] > 0.2


def test_evaluate_knows_training_photos_by_content_not_by_name(tmp_path):
    own, other = (
        write_drawn_folder(tmp_path / name, seed=seed) for seed, name in enumerate(["own", "other"])
    )
    run = f"run_dir={tmp_path / 'run'}"
    assert command("train", *TINY_RUN, "data=folder", f"data.root={own}", run).exit_code == 0
    for path in list(own.glob("*/*.png")):
        path.rename(path.with_stem(f"renamed{path.stem}"))
    for root, expected in ((own, len(read(tmp_path / "run" / "split.json")["test"])), (other, 12)):
        assert command("evaluate", run, "data=folder", f"data.root={root}").exit_code == 0
        assert read(tmp_path / "run" / "evaluations" / root.name / "metrics.json")["photos"] == expected


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_each_public_set_has_a_config_that_fits_it(public_data, name):
    run = build_run(train_config([*TINY_RUN, f"data={name}", f"data.root={public_data / name}"]))
    split = run.data.new_split()
    assert (run.data.classes[1:], sum(map(len, split.values())), len(split["test"])) == PUBLIC_SETS[name]


@pytest.mark.parametrize("name", ["cfd", "crack_seg", "mdmcs", "tunnel_labelme"])
def test_a_public_set_trains_as_it_lies(public_data, tmp_path, name):
    folder = ["data=folder", f"data.root={public_data / name}", "input.mode=crop", "trainer.max_steps=2"]
    assert command("train", *TINY_RUN, *folder, f"run_dir={tmp_path}").exit_code == 0
    assert read(tmp_path / "metrics.json")["test"]["pixel_accuracy"] > 0


def test_a_model_is_scored_only_on_what_it_was_taught(tmp_path):
    spalls, run = write_drawn_folder(tmp_path / "spalls", keep=[2]), tmp_path / "run"
    assert command("train", *TINY_RUN, "data=folder", f"data.root={spalls}", f"run_dir={run}").exit_code == 0
    assert command("evaluate", f"run_dir={run}", "data=drawn", "data.count=9", "data.size=64").exit_code == 0
    assert read(run / "evaluations" / "drawn" / "metrics.json")["test"]["iou"]["crack"] is None
    network, info = load_model(run)
    network.head.bias.data[1] = 100
    save_model(tmp_path / "eager.safetensors", network, info)
    assert 1 not in cbsnet.load(tmp_path / "eager.safetensors").predict(np.zeros((32, 32, 3), np.uint8))


def test_a_run_keeps_its_split_as_photos_are_added_and_notices_edited_labels(tmp_path):
    root, run = write_drawn_folder(tmp_path / "set", count=20), tmp_path / "run"
    late = {path: path.read_bytes() for path in root.glob("*/photo1[2-9].png")}
    for path in late:
        path.unlink()
    train = ["train", *TINY_RUN, "data=folder", f"data.root={root}", f"run_dir={run}"]
    assert command(*train).exit_code == 0
    for path, content in late.items():
        path.write_bytes(content)
    assert "8 photos are left out" in command(*train).output
    assert command("evaluate", f"run_dir={run}", "part=all").exit_code == 0
    assert read(run / "evaluations" / "set" / "metrics.json")["photos"] == 12
    write_mask(root / "masks" / "photo03.png", np.eye(96, dtype=np.uint8))
    assert "changed or gone, such as photo03" in command(*train).output


def test_a_photo_that_fails_in_a_data_worker_is_named(tmp_path):
    root = write_drawn_folder(tmp_path / "set")
    for path in (root / "images").iterdir():
        content = path.read_bytes()
        path.write_bytes(content[:200] + bytes(500) + content[700:])
    folder = ["data=folder", f"data.root={root}", "trainer.workers=1"]
    result = command("train", *TINY_RUN, *folder, f"run_dir={tmp_path / 'run'}")
    assert result.exit_code == 2
    assert "damaged" in result.output and "Traceback" not in result.output


def test_a_run_folder_among_the_photos_is_not_read_as_data(tmp_path):
    root = write_drawn_folder(tmp_path)
    train = ["train", *TINY_RUN, "data=folder", f"data.root={root}", f"run_dir={root / 'runs' / 'first'}"]
    assert command(*train).exit_code == 0
    assert "plots/" not in command(*train).output


def test_epochs_override_a_budget_of_steps():
    settings = build_run(train_config([*TINY_RUN, "trainer.epochs=3"])).settings
    assert settings.total_steps(epoch_length=16) == 8


def test_validation_on_many_large_photos_is_bounded(tmp_path):
    run = build_run(train_config([*TINY_RUN, "input.mode=crop", "data.count=1000", "data.size=2000"]))
    assert len(run.training_data(run.data.new_split(), RunFolder(tmp_path)).val) == 16  # 64 MP


def test_trains_on_a_mix_of_folders_under_awkward_names(tmp_path):
    cracks = write_drawn_folder(tmp_path / "裂缝 ${a}, (new)", keep=[1])
    spalls = write_drawn_folder(tmp_path / "spalls", seed=1, keep=[2])
    mix = ["+data@mix.spalls=folder", f"mix.spalls.root={spalls}", "mix.spalls.weight=0.5"]
    result = command(
        "train", *TINY_RUN, "data=folder", f"data.root={cracks}", *mix, f"run_dir={tmp_path / 'run'}"
    )
    assert result.exit_code == 0, result.output
    assert cbsnet.load(tmp_path / "run").classes == ("background", "crack", "spalling")
    assert sum(len(read(tmp_path / "run" / "split.json")[part]) for part in ("train", "val", "test")) == 24


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["trainer.max_step=3"], "Did you mean trainer.max_steps?"),
        (["optimizer.lr=1"], "Did you mean optimiser.lr?"),
        (["+trainer.max_step=3"], "max_step"),
        (["trainer.max_steps=many"], "trainer.max_steps"),
        (["trainer.max_steps=0"], "at least 1"),
        (["experiment=cbsnet_dize"], "cbsnet_dice"),
        (["data=folder"], "data.root=DIR"),
        (["data=folder", "data.root=no/such/folder"], "There is no"),
        (["data.root=photos"], "data=folder"),
        (["model.transformer=swin"], "mdta, standard or none"),
        (["model.eca=flase"], "model.eca"),
        (["model.pretrained=no-such.pth"], "model.pretrained=false"),
        (["optimiser.lr=-1"], "learning rate"),
        (["input.augment=wild"], "paper, strong, field, none"),
        (["+lr=0.1"], "no setting lr"),
        (["~seed"], "key=value"),
        (["mix=folder"], "+data@mix.KEY"),
        (["model.heads=7"], "do not work together"),
        (["task=instance", "~loss=dice"], "do not work together"),
        (["loss.weights.ce=-1"], "0 or more"),
        (["loss=focal", "loss.terms.focal.alpha=[1,2]"], "1 value or 4"),
        (["trainer.warmup=30"], "from 0 to 1"),
        (["photos"], "key=value"),
        (["seed=[1"], "Cannot read"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, overrides, message):
    result = command("train", *TINY_RUN, f"run_dir={tmp_path / 'run'}", *overrides)
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "run").exists()


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    result = command("train", *TINY_RUN, "optimiser.lr=1e30", f"run_dir={tmp_path}")
    assert result.exit_code == 2
    assert "loss became nan at step" in result.output
    assert not (tmp_path / "metrics.json").exists()


def test_a_folder_in_use_or_with_someone_elses_files_is_left_alone(tmp_path):
    (tmp_path / "metrics.json").write_text("mine")
    assert "is not a run" in command("train", *TINY_RUN, f"run_dir={tmp_path}").output
    assert (tmp_path / "metrics.json").read_text() == "mine"
    busy = RunFolder(tmp_path / "busy")
    busy.claim({})
    assert "Another run" in command("train", *TINY_RUN, f"run_dir={busy.path}").output


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("experiment/*.yaml")), ids=lambda path: path.stem)
def test_every_experiment_builds(path, request, tmp_path, monkeypatch):
    if path.stem == "bundled":
        (tmp_path / "data").symlink_to(request.getfixturevalue("public_data"))
        monkeypatch.chdir(tmp_path)
    run = build_run(train_config([f"experiment={path.stem}", "model.pretrained=false", "budget=smoke"]))
    assert run.task.info.arguments["num_classes"] == 4


def test_the_papers_budget_is_its_recipe():
    config = load_config("train", ["experiment=cbsnet_focal", "budget=paper"])
    assert config["input"].items() >= {"mode": "resize", "size": 512, "augment": "paper"}.items()
    assert config["trainer"].items() >= {"max_steps": None, "epochs": 120, "batch_size": 6}.items()
    assert config["loss"]["weights"] == {"ce": 0, "focal": 1, "dice": 0}


@pytest.mark.parametrize("text", ["{裂纹: crack, exposed bar: rebar}", "裂纹=crack,exposed bar=rebar"])
def test_labels_need_no_quoting(text):
    config = load_config("train", ["data=folder", f"data.label_map={text}", "data.classes=[crack, 渗 水]"])
    assert config["data"]["label_map"] == {"裂纹": "crack", "exposed bar": "rebar"}
    assert config["data"]["classes"] == ["crack", "渗 水"]


def test_the_training_benchmark_reports_the_ratio_of_its_two_speeds():
    output = command("benchmark-training", *TINY_RUN, "trainer.max_steps=1").output
    plain, ours, ratio = map(float, re.findall(r"([\d.]+)(?: crops|× as fast)", output))
    assert ratio == pytest.approx(ours / plain, abs=0.02)
