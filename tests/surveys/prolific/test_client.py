import json
import subprocess
import sys

import pytest

from surveys.prolific import client as client_module
from surveys.prolific.api_replies import RemoteSubmission, Status, known_status
from surveys.prolific.client import Client
from surveys.prolific.errors import ProlificError, UnclearOutcomeError
from tests.support.install import SHARED
from tests.support.model_server import HANG_UP, Answer
from tests.support.prolific import TOKEN, Prolific, failure, person_id


def listed():
    with Client() as client:
        return list(client.each("/submissions/?study=s", RemoteSubmission))


def fill(prolific, count):
    return [prolific.start("s", person_id(number))["id"] for number in range(count)]


def test_a_list_whose_results_are_null_is_empty(prolific):
    prolific.trouble("GET", Answer({"results": None}))
    assert listed() == []


def test_it_reads_every_page_and_none_past_a_full_last_one(prolific):
    ids = fill(prolific, 6)
    assert [one.id for one in listed()] == ids
    assert len(prolific.requests) == 2


def test_it_waits_longer_after_each_429(prolific, monkeypatch):
    monkeypatch.setattr(client_module, "FIRST_WAIT_SECONDS", 1)
    monkeypatch.setattr(client_module.time, "sleep", (waits := []).append)
    fill(prolific, 4)
    prolific.trouble("page=2", failure(429), failure(429, **{"Retry-After": "7"}), failure(503), HANG_UP)
    assert len(listed()) == 4
    assert waits == [1, 7, 4, 8]


def test_it_gives_up_in_the_end(prolific):
    prolific.trouble("GET", *[failure(429, "Slow down.")] * 9)
    with pytest.raises(ProlificError, match=r"429: Refused\. Slow down"):
        listed()
    assert len(prolific.requests) == 5


def test_what_cannot_be_repeated_is_sent_once(prolific):
    prolific.trouble("POST", failure(502))
    with Client() as client, pytest.raises(UnclearOutcomeError):
        client.send("POST", "/studies/", {}, is_repeatable=False)
    assert len(prolific.requests) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"error": {"title": "Bad.", "detail": {"reward": ["Too low."]}}}, "Bad. reward: Too low."),
        ({"title": "Bad.", "detail": ["One.", "Two."]}, "Bad. One. Two."),
        ({"message": "No.", "detail": f"Token {TOKEN}\x1b is odd."}, "No. Token [token]  is odd."),
        ("<html>Oops</html>", "Bad Request"),
    ],
)
def test_every_shape_of_error_is_told_without_the_token(prolific, body, message):
    prolific.trouble("GET", Answer(body, 400))
    with pytest.raises(ProlificError) as error:
        listed()
    assert str(error.value) == f"Prolific answered 400: {message}"


@pytest.mark.parametrize(
    ("token", "message"),
    [("wrong", "refused the API token"), ("", "Set PROLIFIC_API_TOKEN"), ("a\nb", "Copy it again")],
)
def test_a_bad_token_is_named_as_the_cause(settings, token, message):
    settings.PROLIFIC_API_TOKEN = token
    with pytest.raises(ProlificError, match=message):
        listed()


def test_the_token_goes_to_no_other_address(prolific):
    fill(prolific, 4)
    with Prolific() as other:
        prolific.next_origin = other.url
        with pytest.raises(ProlificError, match="outside PROLIFIC_API_URL"):
            listed()
        prolific.trouble("GET", *[Answer({}, 302, {"Location": other.url})] * 5)
        with pytest.raises(ProlificError, match="302"):
            listed()
    assert other.requests == []


def test_the_token_is_never_sent_unencrypted(settings):
    settings.PROLIFIC_API_URL = "http://prolific.invalid"
    with pytest.raises(ProlificError, match="must start with https"):
        Client()


@pytest.mark.parametrize(("body", "message"), [("Hello", "not JSON"), ({"results": [{"id": "a"}]}, "participant_id")])
def test_an_answer_of_another_shape_is_refused(prolific, body, message):
    prolific.trouble("GET", Answer(body))
    with pytest.raises(ProlificError, match=message):
        listed()


def test_statuses_are_read_in_every_spelling_and_never_guessed():
    given = ["AWAITING_REVIEW", "awaiting review", "TIMED-OUT", "PROCESSING", "MISSING", None]
    assert list(map(known_status, given)) == [Status.AWAITING_REVIEW] * 2 + [Status.TIMED_OUT] + [Status.UNKNOWN] * 3


@pytest.mark.skipif(not (SHARED / "samples/prolific").is_dir(), reason="needs ../shared/samples/prolific")
def test_it_reads_the_sample_pages(prolific):
    for number in (1, 2):
        page = (SHARED / f"samples/prolific/submissions_page{number}.json").read_text()
        prolific.trouble("GET", Answer(json.loads(page.replace("https://api.prolific.example", prolific.url))))
    statuses = [one.status for one in listed()]
    assert (len(statuses), statuses.count(Status.AWAITING_REVIEW), statuses.count(Status.UNKNOWN)) == (10, 3, 0)


@pytest.mark.slow
def test_web_workers_load_neither_httpx_nor_jwt():
    script = (
        "import django, sys; django.setup(); import bystander.urls, surveys.prolific.signed_links;"
        "print(sorted({'httpx', 'jwt'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
