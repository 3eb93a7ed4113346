from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.files.study_file.reading import bundled_studies, read_study
from annotation.studies.lifecycle import create_study
from runs.costs.prices import known_price
from runs.providers import is_at_maker, model_settings
from runs.setup.cautions import cautions_on_plan, retirement_caution
from runs.setup.matrix import read_matrix
from scenes.setup.estimates import estimate
from tests.scenes.helpers import plan_of


@pytest.fixture(autouse=True)
def christmas(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2026, 12, 25, tzinfo=UTC))


@pytest.mark.parametrize(
    ("model", "price"),
    [
        ("anthropic:claude-opus-5", (5, 25)),
        ("anthropic:claude-haiku-4-5-20251001", (1, 5)),
        ("google:models/gemini-3.1-pro-preview", (2, 12)),
        ("openai:gpt-5.2", (1.75, 14)),
        ("openai:no-such-model", None),
        ("openai:text-embedding-3-small", None),
    ],
)
def test_a_makers_model_has_its_list_price(model, price):
    assert known_price(model_settings(model)) == price


@pytest.mark.parametrize(
    ("model", "server", "caution"),
    [
        ("google:gemini-2.5-pro", "", "was retired on 2026-12-01"),
        ("anthropic:claude-3-5-sonnet-20241022", "", "was retired on 2025-10-28"),
        ("anthropic:claude-opus-4-5", "", "will be retired on 2027-01-22"),
        ("google:gemini-2.5-flash-image", "", "is deprecated"),
        ("openai:gpt-5.1", "", ""),
        ("openai:gpt-4", "http://localhost:1", ""),
    ],
)
def test_a_model_near_or_past_its_retirement_gets_a_warning(model, server, caution):
    said = retirement_caution(model_settings(model, server))

    assert (caution in said, bool(said)) == (True, bool(caution))


def test_the_warning_comes_before_anything_is_spent(study, admin_client, capsys):
    retired, warning = "openai:gpt-5-mini", "openai:gpt-5-mini was retired"

    call_command("run", "office", "--model", retired, "--dry-run")

    assert warning in capsys.readouterr().out
    assert warning in admin_client.post("/console/studies/office/runs/new/", {"model": retired}).text
    assert warning in estimate(plan_of(judge=retired)).summary


def test_the_bundled_matrix_names_hosted_models_that_are_served_and_priced(db):
    study = create_study(read_study(bundled_studies()["normreact"]), actor="test")

    hosted = [plan for plan in read_matrix("normreact", study) if is_at_maker(plan.model)]

    assert {plan.model.provider for plan in hosted if known_price(plan.model)} == {"openai", "anthropic", "google"}
    assert [caution for plan in hosted for caution in cautions_on_plan(study, plan)] == []
