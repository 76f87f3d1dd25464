import os
import signal
import sys
from functools import partial

import pytest
import submitit

from cbsnet.cli.launcher import launch_all
from cbsnet.errors import UserError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="submitit needs POSIX signals")


def test_a_killed_job_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)
    monkeypatch.setattr("cbsnet.cli.launcher._error_of", lambda work: work())  # the jobs need no cbsnet
    go, done = tmp_path / "go", tmp_path / "done"
    waiting = partial(os.system, f"until [ -e '{go}' ]; do sleep 0.1; done; touch '{done}'")
    works = [partial(signal.raise_signal, signal.SIGKILL), waiting]
    killed, other = launch_all(works, ["hydra/launcher=submitit_local"], tmp_path / "logs")
    try:
        with pytest.raises(UserError, match="Its job was killed"):
            killed()
    finally:
        go.touch()
    other()
    assert done.exists()


def test_slurm_gets_one_array_with_the_settings_and_its_refusal_is_named(tmp_path, monkeypatch):
    for name in ("srun", "sbatch"):
        (tmp_path / name).write_text(
            f"#!/bin/sh\ncp \"$1\" '{tmp_path}/job'; echo no such partition >&2; exit 1"
        )
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    settings = ["partition=long", "gpus_per_node=1", "array_parallelism=2", "setup=[module load cuda]"]
    overrides = ["hydra/launcher=submitit_slurm", *(f"hydra.launcher.{each}" for each in settings)]
    with pytest.raises(UserError, match="could not be started: no such partition"):
        launch_all([print] * 3, overrides, tmp_path / "logs")
    lines = (tmp_path / "job").read_text().splitlines()
    options = ["partition=long", "gpus-per-node=1", "array=0-2%2", "time=1440", "job-name=cbsnet"]
    assert {"module load cuda", *(f"#SBATCH --{each}" for each in options)} <= set(lines)
