"""Resuming, narrowing, cancelling and excluding a run do what the page says."""

import re

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.archives import archive_study, read_archive, restore_study
from annotation.errors import BystanderError
from annotation.respondents.queries import included_ratings
from runs import actions
from runs.display.progress import progress_of
from runs.models import Ledger, Run, Sample
from runs.prompting.asking import Asker
from runs.providers.base import ModelSettings
from runs.setup.design import Design
from tests.runs.helpers import ONE_CALL, finish_runs
from tests.support.api import api_of
from tests.support.console import client_of, hidden_fields, member
from tests.support.model_server import completion, error

pytestmark = pytest.mark.django_db(transaction=True)

API = "/api/v1/studies/office/runs/"
PICK = {"key": "did", "type": "multi", "text": "What?", "options": ["a", "b"], "none_label": "Neither"}


@pytest.fixture
def owner(study):
    return member(study, "owner")


@pytest.fixture
def stopped(run, model_server):
    """Out of budget, with a failed sample."""
    model_server.script = [error(400)]
    with pytest.raises(BystanderError, match="Raise the budget"):
        run("--budget", 1.5, "--price", "0,100000", "--max-tokens", 10, "--concurrency", 1, "--label", "bot")
    return Run.objects.get()


def form_with(page, button):
    """The address and hidden fields that pressing it sends."""
    form = next(form for form in re.findall(r"<form.*?</form>", page.text, re.DOTALL) if f">{button}<" in form)
    own = re.search(rf'formaction="([^"]+)">{button}<', form)
    fields = dict(re.findall(r'<input [^>]*name="(.*?)"[^>]* value="(.*?)"', form))
    return (own or re.search(r' action="([^"]+)"', form))[1], fields


@pytest.mark.parametrize("way", ["console", "api", "command"])
def test_a_retry_applies_the_budget_that_comes_with_it(stopped, owner, way):
    if way == "console":
        client = client_of(owner)
        address, fields = form_with(client.get(stopped.get_absolute_url()), "Resume, and retry the failed")
        assert fields["budget"] == "1.5"
        client.post(address, fields | {"budget": 9})
    elif way == "api":
        api_of(owner).post(f"{API}{stopped.pk}/retry/", {"budget": 9}, content_type="application/json")
    else:
        call_command("runs", "retry", "office", "bot", "--budget", "9")

    assert (Ledger.objects.get().budget, progress_of(stopped).failed, stopped.halt) == (9, 0, "")


def test_an_emptied_budget_or_an_old_page_resumes_nothing(stopped, owner):
    client = client_of(owner)
    address, fields = form_with(client.get(stopped.get_absolute_url()), "Resume")

    assert "not taken away" in client.post(address, fields | {"budget": ""}, follow=True).text
    Ledger.objects.update(budget=0.5)
    assert "has changed since" in client.post(address, fields, follow=True).text
    assert (stopped.current_state(), Ledger.objects.get().budget) == ("stopped", 0.5)


def test_starting_again_with_less_gives_the_true_state_and_what_is_called_off(study, run, capsys):
    run("--limit", 1)
    run("--limit", 3, wait=())
    actions.pause_run(Run.objects.get(), actor="test")

    run("--limit", 1, "--dry-run", wait=())
    forecast = capsys.readouterr().out
    run("--limit", 1)

    assert re.search(r"which is paused.*10 samples would be called off", forecast)
    assert re.search(r"was paused.*calls off 10 samples", capsys.readouterr().err)
    assert study.audit_entries.filter(action="narrowed a run", detail__contains="10 samples").exists()


def test_a_cancelled_run_keeps_its_size_and_can_be_started_again(owner, run, model_server):
    run("--limit", 1)
    run("--limit", 3, wait=())
    client, stored = client_of(owner), Run.objects.get()

    address, fields = form_with(client.get(stored.get_absolute_url()), "Cancel the rest")
    question = client.post(address, fields)
    assert ("10 samples will not be asked for" in question.text, stored.current_state()) == (True, "unfinished")
    page = client.post(address, hidden_fields(question), follow=True)
    finish_runs()

    assert "5 of 15 samples answered, 10 called off" in page.text
    facts = api_of(owner).get(f"{API}{stored.pk}/").json()
    assert (facts["total"], facts["owed"], facts["called_off"], len(model_server.requests)) == (15, 0, 10, 5)
    run("--limit", 2)
    assert progress_of(stored).summary == "10 of 10 samples answered"


def test_a_stored_run_that_forgot_what_was_cancelled_claims_no_size(run):
    run("--limit", 1)
    Run.objects.update(halt="cancelled")

    assert progress_of(Run.objects.get()).summary == "5 samples answered before it was cancelled"


def test_a_run_with_no_answer_reads_as_a_failure_and_its_calls_are_found_by_outcome(owner, run, model_server):
    model_server.respond = lambda request: completion("", finish_reason="length")
    with pytest.raises(BystanderError, match="No sample was answered"):
        run(*ONE_CALL)
    stored, client = Run.objects.get(), client_of(owner)

    page = client.get(stored.get_absolute_url(), {"q": "cut off sample 0"}).text

    assert ('class="tag failed">failed' in page, "No sample was answered" in page) == (True, True)
    assert "No call matches" not in page
    assert api_of(owner).get(f"{API}{stored.pk}/").json()["status"] == "failed"


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_reviewer_leaves_a_model_out_from_the_console_and_puts_it_back(study, run, is_imported):
    run(*ONE_CALL)
    address = Run.objects.get().get_absolute_url()
    if is_imported:
        Run.objects.all().delete()
        address = reverse("runs", args=["office"])
    client = client_of(member(study, "reviewer"))

    action, fields = form_with(client.get(address), "Exclude")
    assert "Give a reason" in client.post(action, fields | {"decision": "exclude"}, follow=True).text
    client.post(action, fields | {"decision": "exclude", "reason": "A pilot"})
    assert (list(included_ratings(study)), study.audit_entries.last().action) == ([], "excluded")

    action, fields = form_with(client.get(address), "Include")
    client.post(action, fields | {"decision": "include", "reason": "After all"})
    assert len(list(included_ratings(study))) == 1


@pytest.mark.parametrize(("change", "value"), [("none_label", "Nothing of these"), ("optional", True)])
def test_any_change_to_what_a_model_reads_is_another_wording(make_study, change, value):
    before = make_study(questions=[PICK])
    after = make_study(slug="other", questions=[PICK | {change: value}])

    assert len({Asker(study, ModelSettings("openai", "x"), Design()).wording for study in (before, after)}) == 2


def test_a_run_stored_with_the_first_digest_is_resumed(make_study, run_study):
    make_study(questions=[PICK])
    run_study(*ONE_CALL)
    Run.objects.update(wording="d644b000cb2eb6e1079042a6140dc7923e0aacce7f11b762b9c1e045b758dbcd")

    run_study("--limit", 1, "--samples", 2)

    assert (Run.objects.count(), Sample.objects.count()) == (1, 2)


def test_a_restored_run_is_checked_whatever_its_stop_reason(study, run, tmp_path, monkeypatch):
    run(*ONE_CALL, wait=())
    archive_study(study, tmp_path / "office.zip", actor="test")
    restored = restore_study(read_archive(tmp_path / "office.zip"), actor="test", slug="copy").runs.get()
    Run.objects.update(stop_reason="Something else.")
    monkeypatch.setenv("BYSTANDER_MODEL_SERVERS", "none")

    with pytest.raises(BystanderError, match="does not allow the server"):
        actions.resume_run(restored, actor="test")
