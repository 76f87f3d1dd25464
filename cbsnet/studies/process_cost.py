"""The time and memory of a Python process, from its start to its exit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from cbsnet.errors import UserError

CBSNET = ("-m", "cbsnet")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of all its threads and workers
    megabytes: float  # its own peak, or that of its largest worker


def cost_of(*arguments: object, **variables: str) -> Cost:
    """Of `python ARGUMENTS`. A small process starts it, as Linux charges a child with its parent's memory."""
    # A limit on the network's threads would leave the other cores to inspect alone.
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"} | variables
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        command = [sys.executable, "-m", __name__, *map(str, arguments)]
        timer = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, env=environment, check=False)
        if timer.returncode:
            log.seek(0)
            raise UserError(f"a timed run failed:\n{log.read()[-2000:]}")
    return Cost(*json.loads(timer.stdout))


def _time_child() -> None:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=sys.stderr) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Exit status: {os.waitstatus_to_exitcode(status)}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    json.dump([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes], sys.stdout)


if __name__ == "__main__":
    _time_child()
