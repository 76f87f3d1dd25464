import csv
import json
import statistics
import sys
from functools import partial

import pytest
import timm
import yaml
from typer.testing import CliRunner

from cbsnet.cli.config import CONFIGS
from cbsnet.cli.main import app
from cbsnet.training.trainer import Trainer
from tests.helpers import TINY_ARGUMENTS, TINY_RUN, write_drawn_folder

SMALL = ["budget=smoke", "data.size=64", "model.pretrained=false", "trainer.accelerator=cpu"]
SMALL += ["trainer.precision=fp32", "trainer.max_steps=2", "trainer.batch_size=2"]
TINY_CBSNET = [f"model.{key}={value}" for key, value in TINY_ARGUMENTS.items()]
ENCODERS = {"hrnet": "hrnet_w18_small", "segformer": "mit_b0"}


def small(*rows):
    return [f"row.{row}.model.encoder={ENCODERS.get(row, 'test_resnet')}" for row in rows]


BEST_FOUR = [*small("hrnet", "segformer", "utcdnet"), *(f"row.cbsnet.{each}" for each in TINY_CBSNET)]
# What shrinks each study's models, how many rows it gives, and its figures.
STUDIES = {
    "ablation": (TINY_CBSNET, 7, ["9"]),
    "losses": (TINY_CBSNET, 3, []),
    "models": ([*BEST_FOUR, *small("pspnet", "deeplabv3plus", "resunet")], 8, ["10", "11", "12"]),
    "generalisation": (BEST_FOUR, 4, ["13-drawn"]),
    "learning_rates": (["model.encoder=test_resnet"], 3, ["6"]),
    "crack_models": (
        [*small("mask_rcnn", "fcn", "solov2", "am_solov2"), "row.fcn.seeds=[0,1]"],
        5,
        ["7", "8", "9", "10", "11", "12", "13", "photos"],
    ),
}
LEARNING = [
    *TINY_RUN,
    "row.dice.loss=ce_dice",
    "optimiser.lr=0.01",
    "trainer.max_steps=40",
    "input.augment=none",
]


def command(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def table(folder):
    return list(csv.DictReader((folder / "table.csv").read_text(encoding="utf-8").splitlines()))


def read(path):
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return tmp_path_factory.mktemp("runs") / "桥 1, north"


@pytest.fixture
def losses(runs, tmp_path):
    """Runs the study of losses, and gives its outcome, its table and the folders of its runs."""

    def run(*overrides, shared=SMALL):
        out = tmp_path / "out"
        result = command(
            "compare", "study=losses", *shared, *TINY_CBSNET, f"runs={runs}", f"run_dir={out}", *overrides
        )
        return result, table(out), read(out / "study.json")["runs"]

    return run


@pytest.mark.parametrize("name", sorted(path.stem for path in CONFIGS.glob("study/*.yaml")))
def test_every_study_runs(name, runs, tmp_path):
    shrinking, row_count, figures = STUDIES[name]
    start = ["ablate"] if name == "ablation" else ["compare", f"study={name}"]
    result = command(*start, *SMALL, *shrinking, f"runs={runs}", f"run_dir={tmp_path}")
    assert result.exit_code == 0, result.output

    rows = table(tmp_path)
    assert len(rows) == row_count
    assert all(0 <= float(row["mIoU"]) <= 100 for row in rows)
    assert sorted(path.stem for path in tmp_path.glob("figure-*")) == sorted(f"figure-{n}" for n in figures)
    texts = [path.read_text(encoding="utf-8") for path in tmp_path.glob("table*.*")]
    assert all("synthetic data" in text and "(paper)" in text for text in [*texts, result.output])
    quoted = yaml.safe_load((CONFIGS / "study" / f"{name}.yaml").read_bytes())["rows"]
    for key, row in quoted.items():
        for figure in row.get("paper", {}).values():
            assert key == "yolo" or f",{float(figure)}," in "".join(texts), (key, figure)
    trained = [folder for folders in read(tmp_path / "study.json")["runs"].values() for folder in folders]
    assert len(set(trained)) == len(trained)
    assert {(runs / folder / "split.json").read_text() for folder in trained} == {
        (tmp_path / "split.json").read_text()
    }
    assert ("YOLO is left out" in result.output) == (name == "crack_models")
    assert all(float(row["FPS"]) > 0 for row in rows) if name == "ablation" else "FPS" not in rows[0]


def test_the_table_agrees_with_train_and_evaluate(runs, tmp_path):
    photos = write_drawn_folder(tmp_path / "photos", count=20)
    study = ["compare", "study=losses", "rows=dice", *LEARNING, "data=folder", f"data.root={photos}"]
    assert command(*study, "seeds=[0,1]", f"run_dir={tmp_path / 'own'}", f"runs={runs}").exit_code == 0
    folders = read(tmp_path / "own" / "study.json")["runs"]["dice"]
    scores = [100 * read(runs / folder / "metrics.json")["test"]["miou"] for folder in folders]
    (row,) = table(tmp_path / "own")
    assert scores[0] != scores[1]
    assert float(row["mIoU"]) == pytest.approx(statistics.mean(scores), abs=1e-5)
    assert float(row["mIoU SD"]) == pytest.approx(statistics.stdev(scores), abs=1e-5)
    assert "synthetic" not in row["Notes"]

    spalls = write_drawn_folder(tmp_path / "spalls", count=6, seed=5, keep=[2])
    others = [f"score_on.spalls.root={spalls}", f"score_on.same.root={photos}"]
    result = command(*study, *others, f"run_dir={tmp_path / 'others'}", f"runs={runs}")
    assert "0 to train, 1 to reuse" in result.output
    assert "2 photos of same, less 18 that were learnt from" in result.output
    command("evaluate", f"run_dir={folders[0]}", "data=folder", f"data.root={spalls}", TINY_RUN[-1])
    expected = 100 * read(runs / folders[0] / "evaluations/spalls/metrics.json")["test"]["miou"]
    on_spalls, on_same = table(tmp_path / "others")
    assert expected > 0
    assert float(on_spalls["mIoU"]) == float(on_spalls["IoU spalling"]) == pytest.approx(expected, abs=1e-5)
    assert on_spalls["IoU crack"] == ""
    assert float(on_same["mIoU"]) == pytest.approx(scores[0], abs=1e-5)


def test_studies_share_runs_and_nothing_is_done_twice(losses, runs, tmp_path):
    _, _, folders = losses("rows=[dice]")
    ablate = ["ablate", "rows=cbsnet", *SMALL, *TINY_CBSNET, f"runs={runs}", f"run_dir={tmp_path / 'a'}"]
    assert "0 to train, 1 to reuse" in command(*ablate).output
    assert read(tmp_path / "a" / "study.json")["runs"]["cbsnet"] == folders["dice"]

    first, written = table(tmp_path / "a"), {path: path.stat().st_mtime_ns for path in runs.rglob("*")}
    assert command(*ablate, "trainer.workers=0").exit_code == 0
    assert table(tmp_path / "a")[0]["FPS"] == first[0]["FPS"]
    assert {path: path.stat().st_mtime_ns for path in runs.rglob("*")} == written


def test_a_changed_setting_or_label_is_trained_anew(losses, tmp_path):
    photos = write_drawn_folder(tmp_path / "photos")
    given = partial(losses, "rows=dice", "data=folder", f"data.root={photos}", shared=SMALL[:1] + SMALL[2:])
    before, faster = given()[2], given("optimiser.lr=0.002")[2]
    masks = sorted((photos / "masks").iterdir())
    masks[0].write_bytes(masks[1].read_bytes())
    assert len({each["dice"][0] for each in (before, faster, given()[2])}) == 3


def test_an_interrupted_study_carries_on(losses, runs, tmp_path, monkeypatch):
    step, given = Trainer._step, ["rows=ce,dice", "row.dice.seeds=7", "trainer.checkpoint_minutes=0"]
    losses("rows=ce")

    def stop_at_the_second(trainer, *arguments):
        if trainer.state.step:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_step", stop_at_the_second)
        assert losses(*given)[0].exit_code == 130
    result, rows, _ = losses(*given)
    assert "1 to train, 1 to reuse" in result.output
    assert "Carrying on from step 1 of 2" in result.output
    assert [row["Seeds"] for row in rows] == ["0", "7"]


def test_a_failed_row_is_named_and_the_others_are_kept(losses):
    result, rows, _ = losses("rows=ce,dice", "row.ce.model.encoder=no_such_net")
    assert result.exit_code == 1
    assert [row["Loss"] for row in rows] == ["Dice"]
    assert "Cross-entropy failed with seed 0: timm has no encoder named 'no_such_net'" in rows[0]["Notes"]


def test_a_row_whose_weights_cannot_be_had_goes_without_until_they_can(losses, monkeypatch):
    create, online = timm.create_model, []

    def create_model(name, pretrained=False, **options):
        if pretrained and not online:
            raise ConnectionError("no route to the hub")
        return create(name, **options)

    monkeypatch.setattr(timm, "create_model", create_model)
    result, (row,), without = losses("rows=dice", "model.pretrained=true")
    assert (result.exit_code, row["ImageNet"]) == (0, "no")
    assert "without ImageNet weights: Dice. Could not load" in row["Notes"]
    assert "no route to the hub" in row["Notes"]

    online.append(True)
    _, (row,), with_weights = losses("rows=dice", "model.pretrained=true")
    assert with_weights != without
    assert "ImageNet" not in "".join([*row, row["Notes"]])
    online.clear()
    assert losses("rows=dice", "model.pretrained=true")[2] == with_weights


def test_submitit_trains_the_rows_in_other_processes(losses, runs, monkeypatch):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    monkeypatch.setattr(Trainer, "fit", None)  # this process cannot train
    given = ["rows=ce,dice", "seed=3", "row.ce.model.encoder=no_such_net", "hydra/launcher=submitit_local"]
    result, rows, folders = losses(*given)
    assert result.exit_code == 1
    assert "Cross-entropy failed with seed 3: timm has no encoder" in rows[0]["Notes"]
    assert read(runs / folders["dice"][0] / "metrics.json")["step"] == 2
    assert any("Step 2/2" in log.read_text() for log in (runs / "launcher").rglob("*.out"))


def test_with_nothing_given_it_says_what_it_takes_and_where_it_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cbsnet.cli.study_runs.train", lambda overrides: sys.exit(overrides[0]))
    monkeypatch.setattr("cbsnet.cli.study_runs._why_no_weights", lambda config: None)
    _, data, budget, folder, *_, handed_on = command("ablate", "trainer.accelerator=cpu").output.splitlines()
    assert "drawn (built in, synthetic)" in data
    assert budget.startswith("Budget: cpu, 1000 steps")
    assert folder == f"Study folder: {next((tmp_path / 'runs').iterdir())}"
    assert handed_on == "budget=cpu"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("", "Say which study to run"),
        ("study=loses", "Choose from ablation, crack_models"),
        ("study=losses rows=dise", "no row dise. Choose from ce, focal, dice"),
        ("study=losses row.dise.seeds=1", "a KEY from ce, focal, dice"),
        ("study=losses seeds=[0,-1]", "Seeds are whole numbers"),
        ("study=losses trainer.max_step=5", "Did you mean trainer.max_steps"),
        ("study=losses trainer.max_steps=0", "must be at least 1"),
        ("study=losses trainer.devices=2", "one device each"),
        ("study=losses row.ce.trainer.max_steps=9", "ce cannot have its own trainer.max_steps"),
        ("study=losses row.ce.data.split_seed=1", "ce cannot have its own data.split_seed"),
        ("study=learning_rates optimiser.lr=0.1", "differ in optimiser.lr"),
        ("study=losses loss=focal", "differ in loss"),
        ("study=models rows=cbsnet model=fcn", "differ in model"),
        ("study=models model.encoder=resnet18", "In the row sddnet"),
        ("study=crack_models rows=edges row.edges.model.eca=false", "Edge detector is not trained here"),
        ("study=crack_models rows=yolo", "YOLO is left out"),
        ("study=losses rows=x row.x.predictions.noisy=p", "scores test, not noisy"),
        ("study=losses rows=ce score_on=mine", "with score_on.mine.root=DIR"),
        ("study=losses rows=ce hydra/launcher=submitit_lcoal", "There is no hydra/launcher/submitit_lcoal"),
        ("study=ablation rows=cnn timing.images=0", "timing.images at least 1"),
    ],
)
def test_wrong_usage_is_explained_before_any_training(overrides, message, tmp_path):
    given = ["budget=smoke", "model.pretrained=false", f"run_dir={tmp_path}", *overrides.split()]
    result = command("compare", *given)
    assert result.exit_code == 2
    assert message in result.output
    assert not list(tmp_path.rglob("config.yaml"))


def test_a_folder_with_other_results_is_refused(tmp_path):
    edges = ["compare", "budget=smoke", "data.size=64", f"run_dir={tmp_path / 'out'}"]
    mine = tmp_path / "mine.yaml"
    mine.write_text(
        "\ufefftitle: Mine\ncolumns: [miou]\nrows: {e: {label: E, method: edges}}", encoding="utf-8"
    )
    assert command(*edges, f"study={mine}").exit_code == 0
    written = table(tmp_path / "out")
    assert "holds the study mine" in command(*edges, "study=crack_models", "rows=edges").output
    (tmp_path / "out" / "study.json").unlink()
    assert "is not a study, but holds" in command(*edges, f"study={mine}").output
    assert table(tmp_path / "out") == written
