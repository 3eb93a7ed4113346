import pytest

from surveys.prolific import client
from tests.support.prolific import TOKEN, Prolific
from tests.surveys.prolific.fieldwork import PUBLIC_URL, RECRUITMENT, Fieldwork


@pytest.fixture(autouse=True)
def prolific(settings, monkeypatch):
    """Every test here has the stand-in, so that none can reach the real service."""
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0)
    with Prolific() as server:
        settings.PROLIFIC_API_URL, settings.PROLIFIC_API_TOKEN, settings.PUBLIC_URL = server.url, TOKEN, PUBLIC_URL
        yield server


@pytest.fixture
def prolific_study(make_study):
    """Twelve items at one rating each, which four raters fill."""

    def make(recruitment=None, **keys):
        return make_study(**{"ratings_per_item": 1, "recruitment": RECRUITMENT | (recruitment or {})} | keys)

    return make


@pytest.fixture
def field(prolific, prolific_study):
    return Fieldwork(prolific, prolific_study()).publish()


@pytest.fixture
def no_token(settings):
    settings.PROLIFIC_API_TOKEN = ""
