"""What it takes to add a provider, or a setting of a model."""

from dataclasses import dataclass

import pytest
from django.core.management import call_command

from runs.display.descriptions import settings_of
from runs.models import Run
from runs.providers import MAKERS, PROVIDERS, Maker
from runs.providers.base import ModelSettings
from tests.runs.helpers import ONE_CALL, outcomes


@pytest.mark.django_db(transaction=True)
def test_a_provider_needs_only_its_class_and_its_maker(study, model_server, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "acme", PROVIDERS["openai"])
    monkeypatch.setitem(MAKERS, "acme", Maker(model_server.url, ("ACME_API_KEY",), reasoning_levels=()))
    monkeypatch.setenv("ACME_API_KEY", "a-key-of-acme")

    call_command("run", "office", "--model", "acme:one", "--temperature", "0.5", "--wait", *ONE_CALL)

    assert outcomes() == ["answered"]
    assert model_server.headers[0]["Authorization"] == "Bearer a-key-of-acme"
    assert "asked for" in settings_of(Run.objects.get(), [])["Temperature"]  # nothing says that it applied


def test_a_new_setting_changes_a_digest_only_where_it_is_set():
    @dataclass(frozen=True)
    class MoreSettings(ModelSettings):
        top_p: float | None = None

    stored = ModelSettings("openai", "m").identity_fields

    assert MoreSettings("openai", "m").identity_fields == stored
    assert MoreSettings("openai", "m", top_p=0.9).identity_fields == stored | {"top_p": 0.9}
