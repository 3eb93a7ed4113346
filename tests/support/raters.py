"""A rater who sees only the HTML, as a browser does."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from hashlib import sha256
from html.parser import HTMLParser
from threading import Barrier
from urllib.parse import urlencode, urlsplit

from django.db import connection
from django.db.models import F
from django.test import Client

from surveys.models import Participant


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.html, self.inputs = response.status_code, response.content.decode(), []
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        if tag == "input":
            self.inputs.append(dict(attrs))

    @property
    def has_form(self):
        return '<form method="post"' in self.html

    @property
    def checked(self):
        return {(field["name"], field["value"]) for field in self.inputs if "checked" in field}

    def filled(self, answers=None):
        """The first option of every group, but for `answers`. None there leaves a field out."""
        first = {field["name"]: field.get("value", "") for field in reversed(self.inputs)}
        return {name: value for name, value in (first | (answers or {})).items() if value is not None}


def prolific_id(nickname):
    """An id of the shape that Prolific sends."""
    return nickname if re.fullmatch("[0-9a-f]{24}", nickname) else sha256(nickname.encode()).hexdigest()[:24]


class Rater:
    """In a study that recruits on Prolific, `pid` may be a nickname for its `prolific_id`."""

    def __init__(self, study, pid=None, client=None, **query):
        self.client = client or Client(enforce_csrf_checks=True)
        if pid:
            person = prolific_id(pid) if study.spec.recruitment.source == "prolific" else pid
            query = {"PROLIFIC_PID": person, "STUDY_ID": "st", "SESSION_ID": prolific_id(f"se-{pid}")} | query
        self.url = f"/s/{study.slug}/" + (f"?{urlencode(query)}" if query else "")
        self.reload()

    def _land(self, response):
        self.url = response.redirect_chain[-1][0] if response.redirect_chain else self.url
        self.page = Page(response)
        return self

    def reload(self):
        return self._land(self.client.get(self.url, follow=True))

    def post(self, data):
        return self._land(self.client.post(self.url, data, follow=True))

    def go_on(self, answers=None, pages=1):
        for _ in range(pages):
            self.post(self.page.filled(answers))
        return self

    def skip(self):
        return self.post({"_step": self.page.filled()["_step"], "_skip": "1"})

    def withdraw(self):
        return self._land(self.client.post(f"{urlsplit(self.url).path}withdraw/", follow=True))

    def finish(self, answers=None):
        while self.page.has_form:
            self.go_on(answers)
            assert "error-summary" not in self.page.html
        return self

    @property
    def participant(self):
        return Participant.objects.get(token=self.url.split("/")[-2])

    @property
    def respondent(self):
        return self.participant.respondent

    @property
    def items(self):
        return [assignment.item for assignment in self.participant.assignments.order_by("position")]


def let_time_pass(**duration):
    """For everyone who is under way."""
    back = timedelta(**duration)
    moments = {name: F(name) - back for name in ("consented_at", "hold_until", "step_began_at")}
    Participant.objects.filter(outcome="").update(**moments)


def places(study, cohort=""):
    return sorted(study.quotas.filter(cohort=cohort).values_list("taken", flat=True))


def all_at_once(actions):
    barrier = Barrier(len(actions))

    def act(action):
        try:
            barrier.wait()
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))
