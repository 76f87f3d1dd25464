import pytest
from typer.testing import CliRunner

from cbsnet.cli.main import app


def test_each_model_is_timed_against_mask_rcnn():
    output = CliRunner().invoke(app, "benchmark-instances --size 32 --instances 1 --rounds 1").output
    rows = {line[:24].strip(): line[24:].rstrip("×").split() for line in output.splitlines()[1:]}
    assert list(rows) == ["Mask R-CNN", "am_solov2", "am_solov2, light heads", "crack_solo"]
    milliseconds, _, ratio = rows["am_solov2"]
    assert float(ratio) == pytest.approx(float(rows["Mask R-CNN"][0]) / float(milliseconds), rel=0.2)


def test_a_size_that_the_models_cannot_take_is_refused():
    result = CliRunner().invoke(app, "benchmark-instances --size 100")
    assert result.exit_code == 2 and "multiple of 32" in result.output
