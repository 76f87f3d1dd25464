from dataclasses import replace

import numpy as np
import pytest
from rich.progress import Progress

from cbsnet.cli.train import train
from cbsnet.data.augment import recipe
from cbsnet.data.crops import Crops, Pool
from cbsnet.errors import UserError
from cbsnet.training import run
from cbsnet.training.false_alarms import false_alarm_spots, kept_false_alarms
from cbsnet.training.processes import launch
from cbsnet.training.run_folder import read_json
from cbsnet.training.settings import DeviceSettings
from tests.helpers import TINY_RUN, array_sample, write_drawn_folder
from tests.model_files import write_model


def test_only_what_is_far_from_every_label_and_could_have_been_labelled_is_false():
    truth, found = np.zeros((2, 100, 100), np.uint8)
    truth[10], found[8:14], found[50, 20:23], found[80] = 1, 1, 1, 2
    cracked = replace(array_sample("cracked", truth), unlabelled=frozenset({2}))
    spots = false_alarm_spots([cracked, array_sample("right", found)], lambda _: found)
    assert {name: each.tolist() for name, each in spots.items()} == {
        "cracked": [[1, 50, 20], [1, 50, 21], [1, 50, 22]]
    }


@pytest.mark.parametrize("class_found", [0, 1])
def test_false_alarms_are_kept_whatever_their_photos_are_called(tmp_path, class_found):
    names = ["pi\udce9r/1", "__metadata__"]  # the first is a Latin-1 file name on Linux
    walls = [array_sample(name, np.zeros((1, 1), np.uint8)) for name in names]
    processes = launch(
        DeviceSettings(accelerator="cpu", devices=1, num_nodes=1, precision="fp32", workers=0), batch_size=1
    )
    for predict in (lambda wall: wall.mask + class_found, None):
        spots = kept_false_alarms(tmp_path, walls, predict, processes, Progress(disable=True))
        expected = {name: [[1, 0, 0]] for name in names if class_found}
        assert {name: found.tolist() for name, found in spots.items()} == expected


def test_crops_are_placed_on_false_alarms(tmp_path):
    wall = array_sample("wall", np.zeros((400, 400), np.uint8))
    wall.pixels[300, 100] = 255
    crops = Crops(
        pools=[Pool([wall])],
        side=32,
        resize=False,
        defect_share=0.5,
        recipe=recipe("none"),
        instances=False,
        seed=0,
        cache=tmp_path,
    )

    def share_on_the_spot(crops):
        return np.mean([(crops[n].photo == 255).any() for n in range(100)])

    placed = replace(crops, false_alarms={"wall": np.tile(np.int32([1, 300, 100]), (1000, 1))})
    assert share_on_the_spot(crops) < 0.05 < 0.55 < share_on_the_spot(placed) < 0.85


def test_a_run_learns_from_the_false_alarms_of_its_starting_model(tmp_path, monkeypatch):
    given = [*TINY_RUN, "input.mode=crop", "input.size=32", "+input.false_alarms=true", "data=folder"]
    given += [f"data.root={write_drawn_folder(tmp_path / 'photos')}", f"run_dir={tmp_path / 'run'}"]
    with pytest.raises(UserError, match=r"needs trainer\.start_from"):
        train(given)
    seen, fit = {}, run.Trainer.fit

    def watched(self, data, progress):
        seen.update(data.train.false_alarms)
        return fit(self, data, progress)

    monkeypatch.setattr(run.Trainer, "fit", watched)
    train([*given, f"+trainer.start_from={write_model(tmp_path / 'random.safetensors')}"])
    assert seen
    assert set(seen) <= set(read_json(tmp_path / "run" / "split.json")["train"])
