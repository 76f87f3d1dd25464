import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.helpers import TINY_RUN, write_drawn_folder

# Any attempt to reach the network, on import too, ends the process.
OFFLINE_COMMAND = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(99))
import cbsnet.cli.main
print(cbsnet.__file__)
cbsnet.cli.main.app()
"""


def test_the_wheel_trains_and_inspects_outside_the_checkout_and_offline(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    assert {path.name for path in site.iterdir() if not path.suffix} == {"cbsnet", "solo", "measure"}

    command = [sys.executable, "-c", OFFLINE_COMMAND, "train", *TINY_RUN]
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site))
    assert len(list(tmp_path.glob("runs/*/metrics.json"))) == 1

    photos = write_drawn_folder(tmp_path / "drawn", count=1) / "images"
    command = [
        sys.executable,
        "-c",
        OFFLINE_COMMAND,
        "inspect",
        photos,
        "--mm-per-px",
        "1",
        "--out",
        "survey",
    ]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "photo00.png" in (tmp_path / "survey" / "report.html").read_text(encoding="utf-8")
