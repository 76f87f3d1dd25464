import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from cbsnet.cli.evaluate import evaluate
from cbsnet.cli.train import build_run, train, train_config
from cbsnet.data.examples import Example
from cbsnet.errors import UserError
from cbsnet.models.baselines.mask_rcnn import MaskRCNN
from cbsnet.training.mask_rcnn import MaskRCNNTask, target_of

SMALL = ["experiment=mask_rcnn", "model.encoder=test_resnet", "model.pretrained=false", "budget=smoke"]


def test_targets_box_each_instance_even_a_straight_hairline():
    numbers = torch.zeros(6, 8, dtype=torch.int32)
    numbers[1, 2:7], numbers[3:5, 0:2], numbers[5] = 1, 2, -1
    target = target_of(numbers, torch.tensor([0, 2, 0, 0]))
    assert target["boxes"].tolist() == [[2, 1, 7, 2], [0, 3, 2, 5]]
    assert target["labels"].tolist() == [3, 1]
    assert target["masks"].sum(dim=(1, 2)).tolist() == [5, 4]


def test_each_pixel_goes_to_its_best_detection_and_a_repeat_is_dropped(monkeypatch):
    network = MaskRCNN(num_classes=4, encoder="test_resnet").eval()
    found = {
        "boxes": torch.tensor([[4.0, 4, 24, 24], [5, 5, 25, 25], [20, 4, 60, 24]]),
        "labels": torch.tensor([3, 1, 2]),
        "scores": torch.tensor([0.9, 0.8, 0.7]),
        "masks": torch.ones(3, 1, 28, 28),
    }
    monkeypatch.setattr(network.heads, "forward", lambda *_: ([found], {}))
    numbers, categories, scores = network.decode(network, torch.rand(1, 3, 32, 64))
    assert numbers[12, [0, 10, 22, 40]].tolist() == [0, 1, 1, 2]
    assert categories.tolist() == [2, 1]
    assert scores.tolist() == pytest.approx([0.9, 0.7])


def test_boxes_keep_their_precision_under_bfloat16():
    torch.manual_seed(0)
    network, boxes = MaskRCNN(num_classes=2, encoder="test_resnet", light=True).eval(), []
    network.heads.detections_per_img = 2
    network.proposer.anchor_generator.register_forward_hook(lambda _, __, anchors: boxes.append(anchors[0]))
    network.proposer.register_forward_hook(lambda _, __, proposed: boxes.append(proposed[0][0]))
    network.heads.register_forward_hook(lambda _, __, found: boxes.append(found[0][0]["boxes"]))
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        network.decode(network, torch.rand(1, 3, 32, 320))
    assert [torch.equal(each, each.bfloat16().to(each.dtype)) for each in boxes] == [False] * 3


def test_refuses_an_unlabelled_class_unless_no_photo_teaches_it():
    run = build_run(train_config(SMALL))
    example = Example("one", np.zeros((64, 64, 3), np.uint8), np.zeros((64, 64), np.int32), frozenset({2}))
    with pytest.raises(UserError, match="label the same classes"):
        run.task.losses(run.network, run.task.collate([example]))
    task = MaskRCNNTask(replace(run.task.info, untaught=("spalling",)))
    assert task.losses(run.network, task.collate([example]))["classifier"] > 0


def test_trains_validates_and_is_scored_again_as_an_instance_model(tmp_path):
    short = ["trainer.max_steps=1", "trainer.batch_size=2", "data.count=10", "data.size=64"]
    trained = train([*SMALL, *short, "model.crack_types=true", "trainer.devices=1", f"run_dir={tmp_path}"])
    history = json.loads((tmp_path / "history.json").read_text())
    assert {"train/objectness", "train/classifier", "train/mask", "val/loss"} <= set(history)
    assert {"ap", "ap50", "type_confusion", "sensitivity"} <= set(trained["test"])
    assert evaluate([f"run_dir={tmp_path}", "part=test"])["test"] == trained["test"]
