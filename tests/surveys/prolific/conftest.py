import pytest

from surveys.prolific import client
from tests.support.prolific import TOKEN, Prolific
from tests.support.studies import plain_items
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
    """Four raters fill it. There are no twins, which could leave the last one short."""

    def make(recruitment=None, **keys):
        size = {"items": plain_items(4), "items_per_rater": 1, "ratings_per_item": 1}
        return make_study(**size | {"recruitment": RECRUITMENT | (recruitment or {})} | keys)

    return make


@pytest.fixture
def field(prolific, prolific_study):
    return Fieldwork(prolific, prolific_study()).publish()


@pytest.fixture
def no_token(settings):
    settings.PROLIFIC_API_TOKEN = ""
