import pytest

from runs.engine import retries
from tests.scenes.helpers import Troupe
from tests.support.real_models import llama_server, small_model  # noqa: F401


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture
def troupe(model_server):
    return Troupe(model_server)
