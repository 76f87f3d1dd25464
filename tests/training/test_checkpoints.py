import errno
import io
from pathlib import Path

import pytest
import torch

from cbsnet.training.checkpoints import TrainingState, load_checkpoint, save_checkpoint


@pytest.mark.parametrize("cause", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("room", [0, 500, 20_000])
def test_a_save_that_is_cut_short_raises_its_cause_and_keeps_the_last(cause, room, tmp_path, monkeypatch):
    path, parts = tmp_path / "last.pt", {"network": torch.nn.Linear(100, 100)}
    save_checkpoint(path, TrainingState(step=1), parts)

    class Failing(io.FileIO):
        def write(self, content):
            if self.tell() + len(content) > room:
                raise cause
            return super().write(content)

    with monkeypatch.context() as patch, pytest.raises(type(cause)):
        patch.setattr(Path, "open", lambda file, mode: Failing(file, mode))
        save_checkpoint(path, TrainingState(step=2), parts)
    assert list(tmp_path.iterdir()) == [path]
    assert load_checkpoint(path, parts).step == 1
