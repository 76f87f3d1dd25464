import subprocess
import sys
from importlib.metadata import version


def test_the_package_runs_as_a_module_and_gives_its_version():
    done = subprocess.run([sys.executable, "-m", "cbsnet", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"cbsnet {version('cbsnet')}\n")
