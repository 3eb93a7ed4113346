import logging
from io import StringIO
from threading import Thread

import pytest
from django.db import IntegrityError, OperationalError
from django.test import Client

from bystander.server.logs import PrivateHandler, log_thread_failure, scrubbed
from surveys.views.rater import steps as rater_views
from tests.support.raters import Rater

PERSON = "anna.k"  # an id can have any shape


@pytest.fixture
def log():
    logging.root.addHandler(handler := PrivateHandler(StringIO()))
    yield handler.stream
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("Gone: /s/office/0123456789abcdef0123456789abcdef/withdraw/", "Gone: /s/[hidden]"),
        ("GET /s/office/?survey_code=4711&lang=de failed", "GET /s/office/?[hidden] failed"),
        ("Gone: /console/join/Zm9v_YmFy/", "Gone: /console/join/[hidden]"),
        ("No submission 5F1A2B3C4D5E6F7A8B9C0D1E.", "No submission [hidden]."),
        ("from 203.0.113.9:5123 and 203.0.113.10.", "from [hidden]:5123 and [hidden]."),
        ("from 2001:db8::8a2e:7334: refused, as was [::1]:80", "from [hidden]: refused, as was [[hidden]]:80"),
        ("Cannot reach redis://:p@ss@cache:6379/0", "Cannot reach redis://[hidden]@cache:6379/0"),
        ("Sent Bearer abc, byst_0123456789-abcdefg", "Sent Bearer [hidden] [hidden]"),
        ("It refused my-own-secret.", "It refused [hidden]."),
        ("At 12:30:45, Django 5.2.20 ran line 7: x[1:2]", "At 12:30:45, Django 5.2.20 ran line 7: x[1:2]"),
    ],
)
def test_secrets_are_known_by_their_shape_or_their_value(monkeypatch, line, left):
    monkeypatch.setenv("MY_GATEWAY_KEY", "my-own-secret\n")

    assert scrubbed(line) == left


def test_a_crash_on_a_raters_page_is_logged_with_its_place_in_the_code_and_nothing_of_the_rater(
    study, log, monkeypatch
):
    rater = Rater(study, PERSON, Client(raise_request_exception=False)).go_on()

    def crash(participant):
        try:
            raise IntegrityError(f"Key (external_id)=({participant.external_id}) already exists.")
        except IntegrityError as error:
            raise KeyError(participant.external_id) from error

    monkeypatch.setattr(rater_views, "current_step", crash)

    assert rater.reload().page.status == 500
    assert "ERROR Internal Server Error: /s/<slug:slug>/<int:number>/<slug:token>/\n" in log.getvalue()
    assert "in crash\n" in log.getvalue()
    assert "IntegrityError: [hidden]\nWhich led to:" in log.getvalue()
    assert PERSON not in log.getvalue()
    assert rater.participant.token not in log.getvalue()


def test_a_fault_of_the_machine_keeps_its_text_even_in_a_thread(log, monkeypatch):
    def fail():
        raise OperationalError(f"database or disk is full\nDETAIL: {PERSON}")

    monkeypatch.setattr("threading.excepthook", log_thread_failure)
    (thread := Thread(target=fail)).start()
    thread.join()

    assert log.getvalue().endswith("OperationalError: database or disk is full\n")
