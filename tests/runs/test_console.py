import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.errors import BystanderError
from annotation.models import Item, Study
from runs import views
from runs.hook_providers import item_preview
from runs.models import Attempt, Run
from runs.providers import model_settings
from runs.providers.base import ModelSettings
from runs.setup.allowed_servers import check_allowed
from tests.runs.helpers import ANSWER, ONE_CALL, finish_runs, outcomes, rate
from tests.support.console import client_of, finish_jobs, member
from tests.support.model_server import completion, error
from tests.support.studies import HOSTILE

pytestmark = pytest.mark.django_db(transaction=True)

RUNS = "/console/studies/office/runs/"


@pytest.fixture
def owner(study):
    return client_of(member(study, "owner"))


@pytest.fixture
def fields(model_server):
    return {"model": "openai:m", "base_url": model_server.url, "samples": 1, "limit": 2, "temperature": 1}


def start(client, fields):
    digest = re.search(r'name="start" value="(\w+)"', client.post(f"{RUNS}new/", fields).text)[1]
    return client.post(f"{RUNS}new/", fields | {"start": digest}, follow=True)


def test_an_owner_uploads_a_prompt_sees_the_estimate_and_only_then_starts(owner, fields, model_server):
    upload = SimpleUploadedFile("system.txt", "Sei kurz.\r\nUnd höflich.".encode("utf-16"))

    page = owner.post(f"{RUNS}new/", fields | {"system_prompt_file": upload, "price": "2,10", "temperature": 0}).text

    assert re.search(r"2 calls on 2 items.*Estimated cost: \$0.00\d\d", page)
    assert "Sei kurz.\r\nUnd höflich.</textarea>" in page
    digest = re.search(r'name="start" value="(\w+)"', page)[1]
    agreed = fields | {"system_prompt": "Sei kurz.\r\nUnd höflich.", "price": "2,10", "temperature": 0, "start": digest}
    assert "nothing was started" in owner.post(f"{RUNS}new/", agreed | {"samples": 900}).text
    assert not Run.objects.exists()

    assert owner.post(f"{RUNS}new/", agreed).url == Run.objects.get().get_absolute_url()
    finish_runs()
    assert [request["messages"][0]["content"] for request in model_server.requests] == ["Sei kurz.\nUnd höflich."] * 2
    assert model_server.requests[0]["temperature"] == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "gpt"}, "PROVIDER:NAME"),
        ({"samples": 1001}, "Samples per item must be less than or equal to 1000"),
        ({"budget": 5}, "A budget needs the price"),
        ({"base_url": "localhost"}, "“Server address” must be a full address"),
        ({"template": "{txet}"}, "Did you mean"),
        ({"api_key_env": "DATABASE_URL"}, "does not allow that key variable"),
        ({"advice": "reaction", "judge": "openai:j", "judge_api_key_env": "HOME"}, "does not allow that key variable"),
        ({"template_file": SimpleUploadedFile("t.txt", b"x" * 1_000_001)}, "over the limit"),
    ],
)
def test_bad_settings_are_explained_and_offer_no_start(owner, fields, changes, cause):
    page = owner.post(f"{RUNS}new/", fields | changes).text

    assert cause in page
    assert 'name="start"' not in page


def test_a_large_run_is_set_up_by_a_job(owner, fields, monkeypatch):
    monkeypatch.setattr(views, "CALLS_SET_UP_AT_ONCE", 1)
    start(owner, fields | {"price": "1,2"})
    assert not Run.objects.exists()

    finish_jobs()

    assert (outcomes(), Run.objects.get().ledger.prices) == (["", ""], {"openai:m": [1, 2]})


def test_with_no_worker_the_page_says_so_and_how_to_start_one(owner, fields):
    for page in (start(owner, fields).text, owner.get(RUNS).text):
        assert re.search("No worker is alive.*bystander up", page)

    finish_runs()

    page = owner.get(Run.objects.get().get_absolute_url()).text
    assert "2 of 2 samples answered" in page
    assert "No worker" not in page


def test_pause_resume_retry_and_cancel_are_an_owners_and_a_reviewer_may_pause(study, owner, fields, model_server):
    start(owner, fields | {"concurrency": 1})
    run, reviewer = Run.objects.get(), client_of(member(study, "reviewer"))
    url = run.get_absolute_url()

    reviewer.post(f"{url}pause/")
    finish_runs()
    assert (run.current_state(), model_server.requests) == ("paused", [])
    assert {reviewer.post(f"{url}{act}/").status_code for act in ("resume", "retry", "cancel", "reparse")} == {403}
    assert reviewer.post(f"{RUNS}new/", fields).status_code == 403

    model_server.script = [error(400)]
    owner.post(f"{url}resume/")
    finish_runs()
    assert outcomes() == ["failed", "answered"]
    assert "1 failed sample will be asked for again" in owner.post(f"{url}retry/", follow=True).text
    owner.post(f"{url}cancel/")
    finish_runs()

    assert (run.current_state(), len(model_server.requests)) == ("cancelled", 2)
    assert "was cancelled" in owner.post(f"{url}resume/", follow=True).text
    assert study.audit_entries.filter(action__contains=" a run").count() == 5


def test_an_open_page_follows_what_the_command_does_to_its_run(owner, run):
    def polled():
        return re.search(r'hx-get="([^"]+)"', owner.get(Run.objects.get().get_absolute_url()).text)[1]

    def reloads(url):
        return "HX-Refresh" in owner.get(url, headers={"HX-Request": "true"}).headers

    run(*ONE_CALL, "--label", "bot", wait=())

    for act in ("pause", "resume", "cancel"):
        assert not reloads(url := polled())
        call_command("runs", act, "office", "bot")
        assert reloads(url)


def test_a_reply_is_shown_as_text_beside_peoples_answers(study, owner, run, model_server):
    rate(study, "1m", ANSWER, ANSWER, {"reaction": "nothing", "wrong": "1"})
    model_server.script = [completion({"reaction": "confront", "wrong": "5"}), completion(HOSTILE)]
    run("--limit", 1, "--samples", 2, "--concurrency", 1, "--label", HOSTILE)

    page = owner.get(f"/console/studies/office/calls/{Attempt.objects.last().pk}/").text
    listed = owner.get(Run.objects.get().get_absolute_url(), {"q": "alert", "outcome": "unparsed"}).text

    assert re.search(r"confront × 1 \(of 1\).*gossip × 2, nothing × 1 \(of 3\)", page)
    assert ("sample 1" in listed, "sample 0" in listed) == (True, False)
    for text in (page, listed, owner.get(RUNS).text):
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text


def test_lists_take_the_same_queries_however_long(owner, run):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            owner.get(RUNS)
            owner.get(Run.objects.order_by("pk").last().get_absolute_url())
        return len(captured)

    run(*ONE_CALL)
    few = queries()
    run("--limit", 3, "--label", "more")

    assert queries() == few


def test_the_prompt_can_be_previewed_before_anything_is_saved(study, django_assert_num_queries):
    unsaved_study, unsaved_item = Study(spec_json=study.spec_json), Item(text="<b>New</b>", columns={"actor": "Cy"})

    with django_assert_num_queries(0):
        text = item_preview(unsaved_study, unsaved_item)

    assert "&lt;b&gt;New" in text
    assert "What to do about Cy?" in text


@pytest.mark.parametrize(
    ("public", "servers", "address", "is_allowed"),
    [
        (False, "", "http://localhost:11434/v1", True),
        (False, "", "https://llm.example.org/v1", False),
        (False, "", "http://localhost.example.org/v1", False),
        (True, "", "http://127.0.0.1:11434/v1", False),
        (True, "", "", True),
        (True, "loopback", "http://[::1]:1/v1", True),
        (True, "*", "https://llm.example.org/v1", True),
        (False, "https://llm.example.org/v1/", "https://llm.example.org/v1", True),
        (False, "https://llm.example.org", "https://llm.example.org.example.net/v1", False),
        (False, "https://llm.example.org/v1", "https://llm.example.org/v1/%2e%2e/other", False),
        (False, "https://llm.example.org", "http://localhost:11434/v1", False),
    ],
)
def test_the_operator_says_which_servers_may_be_named(settings, monkeypatch, public, servers, address, is_allowed):
    settings.PUBLIC_URL = "https://study.example.org" if public else ""
    monkeypatch.setenv("BYSTANDER_MODEL_SERVERS", servers)

    assert allows(model_settings("openai:m", address)) == is_allowed


def test_the_operator_says_which_key_variables_and_whether_local_models_may_be_named(settings, monkeypatch):
    def allowed_keys():
        names = ("BYSTANDER_MODEL_KEY_LAB", "LAB_KEY", "DATABASE_URL")
        return [name for name in names if allows(model_settings("openai:m", "http://localhost:1", name))]

    assert (allowed_keys(), allows(ModelSettings("local", "m"))) == (["BYSTANDER_MODEL_KEY_LAB"], True)
    monkeypatch.setenv("BYSTANDER_KEY_VARIABLES", "LAB_KEY, GEMINI_API_KEY")
    assert (allowed_keys(), allows(model_settings("openai:m")), allows(model_settings("google:m"))) == (
        ["LAB_KEY"],
        False,
        True,
    )
    settings.PUBLIC_URL = "https://study.example.org"
    assert not allows(ModelSettings("local", "m"))


def allows(model):
    try:
        check_allowed(model)
    except BystanderError:
        return False
    return True
