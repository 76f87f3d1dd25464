import pytest
import torch

from cbsnet import BUNDLED_MODEL
from cbsnet.cli.train import train
from cbsnet.errors import UserError
from cbsnet.inference.model_file import load_model, save_model
from tests.helpers import TINY_RUN
from tests.model_files import write_model

BRIEF = [
    "experiment=finetune",
    *("data.count=6", "data.size=64", "mix.drawn.count=2", "mix.drawn.size=64"),
    *("trainer.max_steps=1", "trainer.batch_size=2", "trainer.accelerator=cpu", "trainer.precision=fp32"),
]


@pytest.mark.parametrize("from_bundled", [True, False])
def test_fine_tuning_keeps_the_build_and_nearly_the_weights_of_its_model(tmp_path, from_bundled):
    source = BUNDLED_MODEL if from_bundled else write_model(tmp_path / "own.safetensors", "lite")
    chosen = [] if from_bundled else [f"trainer.start_from={source}"]
    train([*BRIEF, *chosen, f"run_dir={tmp_path / 'run'}"])
    (before, info), (after, tuned) = load_model(source), load_model(tmp_path / "run")
    assert tuned.arguments == info.arguments
    change = torch.stack(
        [
            (a - b).abs().max()
            for a, b in zip(before.encoder.parameters(), after.encoder.parameters(), strict=True)
        ]
    )
    assert 0 < change.max() < 0.001


def test_a_setting_that_the_model_was_not_built_with_is_refused(tmp_path):
    source = write_model(tmp_path / "own.safetensors", "lite")
    with pytest.raises(UserError, match="built as this run's is"):
        train([*BRIEF, f"trainer.start_from={source}", "model.eca=false", f"run_dir={tmp_path / 'run'}"])


def test_settings_in_someone_elses_file_are_never_run(tmp_path):
    network, info = load_model(write_model(tmp_path / "own.safetensors", "lite"))
    info.arguments["eca"] = {"_target_": "os.mkdir", "_args_": [str(tmp_path / "ran")]}
    save_model(tmp_path / "theirs.safetensors", network, info)
    train([*BRIEF, f"trainer.start_from={tmp_path / 'theirs.safetensors'}", f"run_dir={tmp_path / 'run'}"])
    assert not (tmp_path / "ran").exists()


def test_the_starting_model_is_scored_on_the_same_test_photos(tmp_path, capsys):
    first = train([*TINY_RUN, "data.count=10", "data.size=64", f"run_dir={tmp_path / 'first'}"])
    further = [
        f"+trainer.start_from={tmp_path / 'first'}",
        "optimiser.lr=0.05",
        f"run_dir={tmp_path / 'next'}",
    ]
    second = train([*TINY_RUN, "data.count=10", "data.size=64", *further])
    assert second["test_before"] == first["test"] != second["test"]
    assert capsys.readouterr().out.count("before this run") == 1


def test_a_class_that_the_starting_model_lacks_has_no_part_in_its_scores(tmp_path):
    network, info = load_model(write_model(tmp_path / "own.safetensors"))
    network.head.bias.data -= 100  # the same masks, but any untrained logit would win everywhere
    save_model(tmp_path / "own.safetensors", network, info)
    start = f"+trainer.start_from={tmp_path / 'own.safetensors'}"
    metrics = train([*TINY_RUN, "data.count=10", "data.size=64", start, f"run_dir={tmp_path / 'run'}"])
    assert "rebar" not in info.classes
    assert metrics["test_before"]["cpa"]["rebar"] == 0 < metrics["test_before"]["mpa"]
