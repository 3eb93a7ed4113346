import pytest
from django.core.management import call_command

from runs.engine import retries
from tests.support.real_models import llama_server, small_model  # noqa: F401


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0)


@pytest.fixture
def run_study(model_server):
    """The command, on a study that the test makes."""

    def run(*options, model="openai:stand-in", wait=("--wait",), slug="office"):
        url = model_server.url if model.startswith("openai") else model_server.origin
        call_command("run", slug, "--model", model, "--base-url", url, *wait, *map(str, options))

    return run


@pytest.fixture
def run(study, run_study):
    return run_study
