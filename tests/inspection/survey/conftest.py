import pytest

import cbsnet
from cbsnet.inspection import cleaning
from tests.inspection.survey.surveying import DarkIsCracked


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Stands in for every model, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cbsnet, "load", lambda path: fake)
    monkeypatch.setattr(cleaning, "SHORTEST_CRACK", 40)  # its photos are tiny
    return (fake := DarkIsCracked())
