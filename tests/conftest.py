import os
from pathlib import Path

import pytest

# Its import resets logging. Within a CliRunner, TensorBoard's handler would then close pytest's stderr.
import submitit  # noqa: F401

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, a core each


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["CBSNET_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the repository does not hold."""
    if not (folder := os.environ.get("CBSNET_TEST_DATA")):
        pytest.skip("CBSNET_TEST_DATA is not set")
    return Path(folder).resolve()
