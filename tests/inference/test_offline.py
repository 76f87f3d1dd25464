"""What a fresh process imports, and that neither it nor a child of it reaches for the network."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from cbsnet.cli.train import train
from cbsnet.inference.loading import has_gpu
from tests.helpers import TINY_RUN

# Python imports this at its start, in spawned children too. Forked ones inherit the hook.
SITECUSTOMIZE = """
import os, sys

def deny(event, arguments):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby", "urllib.")):
        with open(os.environ["ATTEMPTS"], "a") as attempts:
            print(event, arguments, file=attempts)
        raise OSError("no network")

sys.addaudithook(deny)
"""
EXPORT = """
import cbsnet, numpy, sys
from cbsnet.cli.main import app

cbsnet.load("run").predict(numpy.zeros((40, 50, 3), "uint8"))
for options in ("onnx --int8 --out model.onnx", "openvino --int8 --out model.xml"):
    app(["export", "run", "--format", *options.split()], standalone_mode=False)
assert "nncf" in sys.modules and not sys.modules["openvino_telemetry"] and "onnxruntime" not in sys.modules
"""
PREDICT = """
import cbsnet, numpy, sys

for model in sys.argv[1:]:
    assert cbsnet.load(model).predict(numpy.zeros((40, 50, 3), "uint8")).shape == (40, 50)
    assert "torch" not in sys.modules, model
"""
INSPECT = """
from cbsnet.cli.main import app
from cbsnet.data.drawn import drawn_set
from PIL import Image

Image.fromarray(drawn_set(count=1, size=128, seed=0).samples[0].photo()).save("wall.jpg")
app("inspect wall.jpg --mm-per-px 0.2 --out survey".split(), standalone_mode=False)
"""


@pytest.fixture
def python(tmp_path):
    """Runs code for a user who has agreed to telemetry, and returns the attempts to connect."""
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    consent, attempts = tmp_path / "home" / "intel" / "openvino_telemetry", tmp_path / "attempts"
    consent.parent.mkdir(parents=True)
    consent.write_text("1")
    attempts.touch()
    environment = {
        name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "OMP_NUM_THREADS") if name in os.environ
    }
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(tmp_path / "home"))
    paths = os.pathsep.join(map(str, (tmp_path, Path(__file__).parents[2])))
    environment |= {"PYTHONPATH": paths, "ATTEMPTS": str(attempts), "CBSNET_CACHE": str(tmp_path / "cache")}

    def run(*arguments):
        subprocess.run([sys.executable, "-c", *arguments], cwd=tmp_path, env=environment, check=True)
        assert [(path, path.read_text()) for path in consent.parent.iterdir()] == [(consent, "1")]
        return attempts.read_text()

    return run


def test_the_watch_sees_an_attempt_by_a_child(python):
    with socket.create_server(("127.0.0.1", 0)) as server:
        child = f"import socket; socket.socket().connect({server.getsockname()})"
        assert "socket.connect" in python(
            f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
        )


def test_nothing_connects_and_what_is_converted_needs_no_torch(python, tmp_path):
    train([*TINY_RUN, "trainer.max_steps=1", "data.count=10", "data.size=64", f"run_dir={tmp_path / 'run'}"])
    assert python(EXPORT) == ""
    assert python(PREDICT, "model.onnx", "model.xml", *([] if has_gpu() else ["run"])) == ""


def test_a_first_inspect_with_the_bundled_model_connects_to_nothing(python, tmp_path):
    assert python(INSPECT) == ""
    assert all((tmp_path / "survey" / name).exists() for name in ("report.html", "dxf/wall.dxf"))
