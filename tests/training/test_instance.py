import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
import torch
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


def test_types_are_those_of_the_photo_before_it_was_squeezed():
    mask = np.zeros((160, 320), np.uint8)
    cv2.line(mask, (20, 20), (300, 110), 1, 3)  # 18° from level, and 33° once squeezed
    sample, evaluator = array_sample("a", mask), task().evaluator(thorough=False)
    squeezed = read_example(sample, resize=128)
    found = replace(detection(squeezed.mask == 1, 1, 0.9), crack_type="oblique")
    evaluator.process(sample, squeezed, Prediction([found], 0.5))
    assert np.argwhere(evaluator.scores()["type_confusion"]).tolist() == [[0, 0]]


def test_the_crack_preset_learns_two_photos_through_its_task():
    torch.manual_seed(0)
    masks = np.zeros((2, 64, 64), np.uint8)
    masks[0, 10:13, 4:58] = masks[0, 48:51, 8:56] = masks[1, 4:58, 30:33] = 1
    samples = [array_sample(str(number), mask) for number, mask in enumerate(masks)]
    examples = [read_example(sample, instances=True) for sample in samples]
    network, cracks = CrackSOLO(num_classes=2, encoder="test_resnet"), task(("background", "crack"))
    optimiser, batch = torch.optim.Adam(network.parameters(), 0.003), cracks.collate(examples)
    for _ in range(80):
        optimiser.zero_grad()
        sum(cracks.losses(network, batch).values()).backward()
        optimiser.step()
    evaluator = cracks.evaluator(thorough=False)
    for sample, example in zip(samples, examples, strict=True):
        evaluator.process(sample, example, cracks.predict(network.eval(), example, torch.float32))
    assert evaluator.scores()["ap50"] == pytest.approx(1)
    assert evaluator.scores()["miou"] > 0.8


def test_two_processes_give_the_losses_of_one(tmp_path):
    run = ["train", "experiment=crack_solo", *TINY, "trainer.max_steps=1", "trainer.precision=fp32"]
    assert CliRunner().invoke(app, [*run, f"run_dir={tmp_path / 'one'}"]).exit_code == 0
    shared = [*run[1:], "trainer.devices=2", f"run_dir={tmp_path / 'two'}"]
    subprocess.run([sys.executable, "-m", "scripts.train", *shared], check=True, timeout=600)
    one, two = (json.loads((tmp_path / name / "history.json").read_text()) for name in ("one", "two"))
    for loss in ("train/focal", "train/dice"):
        assert two[loss][0] == pytest.approx(one[loss][0], rel=1e-3)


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
