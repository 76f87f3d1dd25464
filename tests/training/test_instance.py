import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

import cbsnet
from cbsnet.cli.config import load_config
from cbsnet.cli.main import app
from cbsnet.data.examples import read_example
from cbsnet.data.sample import IGNORE
from cbsnet.errors import UserError
from cbsnet.inference.instances import Detection
from cbsnet.inference.model_file import ModelInfo
from cbsnet.models.solo import AMSOLOv2, CrackSOLO
from cbsnet.training.instance import InstanceTask
from cbsnet.training.instance_evaluator import Prediction
from tests.helpers import array_sample

TINY = [
    "budget=smoke",
    "model.encoder=test_resnet",
    "model.pretrained=false",
    "data.size=64",
    "trainer.accelerator=cpu",
]


def task(classes=("background", "crack", "spalling"), **arguments):
    info = ModelInfo(
        kind="instance",
        architecture="",
        arguments=arguments,
        classes=classes,
        resize=None,
        tile=64,
        overlap=0,
    )
    return InstanceTask(info)


def crack_and_spall():
    mask = np.zeros((40, 40), np.uint8)
    mask[5, 2:22], mask[20:30, 20:30] = 1, 2
    return array_sample("a", mask)


def detection(mask, class_id, score):
    kind = "longitudinal" if class_id == 1 else None
    return Detection(
        class_id=class_id, score=score, crack_type=kind, pixels=np.nonzero(mask), size=mask.shape
    )


def test_a_cracks_type_is_taught_as_it_is_after_turning():
    level = read_example(crack_and_spall(), instances=True)
    turned = replace(level, labels=np.rot90(level.labels))
    _, numbers, categories, _ = task(crack_types=True).collate([level, turned])
    assert categories[:, 1:].tolist() == [[4, 0], [4, 1]]  # spalling, and then longitudinal or transverse
    assert numbers.shape == (2, 64, 64) and numbers[0, [25, 5, 0, 50], [25, 5, 0, 50]].tolist() == [
        1,
        2,
        0,
        -1,
    ]
    assert task().collate([turned])[2].tolist() == [[0, 1, 0]]


def test_crack_types_need_cracks():
    with pytest.raises(UserError, match="class named crack"):
        task(("background", "spalling"), crack_types=True)


def test_scores_of_a_worked_case_shared_by_two_processes():
    cracked, sound = crack_and_spall(), array_sample("b", np.zeros((40, 40), np.uint8))
    crack, spall = cracked.mask() == 1, cracked.mask() == 2
    one, other = (task().evaluator(thorough=False) for _ in range(2))
    one.process(
        cracked, read_example(cracked), Prediction([detection(crack, 1, 0.6), detection(spall, 2, 0.2)], 0.5)
    )
    other.process(sound, read_example(sound), Prediction([detection(crack, 1, 0.9)], 0.5))
    one.merge(other)
    scores = one.scores()
    assert scores["class_ap50"] == pytest.approx({"crack": 0.5, "spalling": 1})
    assert scores["ap"] == pytest.approx(0.75)
    assert scores["type_ap50"] == {"longitudinal": 0.5, "transverse": None, "oblique": None, "mesh": None}
    assert np.argwhere(scores["type_confusion"]).tolist() == [[0, 0], [4, 0]]
    assert scores["iou"] == {"crack": 0.5, "spalling": 0}
    assert (scores["sensitivity"], scores["specificity"]) == (20 / 120, 3060 / 3080)
    assert scores["miou_with_background"] == pytest.approx((3060 / 3180 + 0.5 + 0) / 3)
    assert scores["mpa_with_background"] == pytest.approx((3060 / 3080 + 1 + 0) / 3)


def test_what_nobody_labelled_is_neither_right_nor_wrong():
    mask = np.zeros((40, 40), np.uint8)
    mask[5, :10], mask[:, 10:] = 1, IGNORE
    sample, rows = replace(array_sample("a", mask), unlabelled=frozenset({2})), np.indices(mask.shape)[0]
    found = [
        detection((rows == 9) & (mask > 1), 1, 0.9),
        detection(rows == 20, 2, 0.9),
        detection(rows == 5, 1, 0.6),
    ]
    evaluator = task().evaluator(thorough=False)
    evaluator.process(sample, read_example(sample), Prediction(found, 0.5))
    assert evaluator.scores()["ap"] == pytest.approx(1)


def test_a_run_is_scored_plotted_reopened_and_scored_again(tmp_path):
    learning = ["trainer.max_steps=40", "optimiser.lr=0.005", "model.crack_types=true", "model.threshold=0"]
    for command in (["train", "experiment=crack_solo", *TINY, *learning], ["evaluate"]):
        result = CliRunner().invoke(app, [*command, f"run_dir={tmp_path}"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    first, again = (json.loads(path.read_text())["test"] for path in tmp_path.rglob("metrics.json"))
    assert first == again and first["sensitivity"] > 0 and "AP50" in result.output
    assert {"precision-recall.png", "type-confusion.png"} < {path.name for path in tmp_path.glob("plots/*")}
    assert cbsnet.load(tmp_path).predict(np.zeros((70, 45, 3), np.uint8)).shape == (70, 45)


@pytest.mark.parametrize("model", [partial(AMSOLOv2, light=True), CrackSOLO])
def test_a_sound_photo_gives_every_weight_a_gradient_as_ddp_requires(model):
    network, sound = (
        model(num_classes=3, encoder="test_resnet"),
        array_sample("b", np.zeros((40, 40), np.uint8)),
    )
    losses = task().losses(network, task().collate([read_example(sound, instances=True)]))
    sum(losses.values()).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


def test_the_papers_budget_is_its_recipe_and_solov2_only_lacks_attention():
    paper, plain = (
        load_config("train", [f"experiment={name}", "budget=paper"]) for name in ("am_solov2", "solov2")
    )
    assert paper["optimiser"].items() >= {"_target_": "torch.optim.SGD", "lr": 0.002}.items()
    assert not paper["model"]["light"] and paper["model"]["attention_strides"]
    assert plain == paper | {"name": "solov2", "model": paper["model"] | {"attention_strides": []}}
