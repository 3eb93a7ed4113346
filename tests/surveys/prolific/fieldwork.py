"""A study that is on the stand-in, and raters who come from there and go through the real pages."""

from io import StringIO
from itertools import count

from django.core.management import call_command
from django.test import Client

from surveys.prolific.drafts import plan_draft
from surveys.prolific.recruiting import plan_publishing
from surveys.review.decisions import review
from tests.support.prolific import PROJECT, WORKSPACE, person_id
from tests.support.raters import Rater

PUBLIC_URL = "https://study.example.org"
RECRUITMENT = {
    "source": "prolific",
    "reward": "1.50",
    "estimated_minutes": 10,
    "description": "Rate a short scenario.",
    "workspace": WORKSPACE,
    "project": PROJECT,
}


class Visitor(Rater):
    def __init__(self, study, query):
        self.client = Client(enforce_csrf_checks=True)
        self.url = f"/s/{study.slug}/?{query}"
        self.reload()


class Fieldwork:
    def __init__(self, prolific, study):
        self.prolific, self.study, self.people, self.study_id = prolific, study, count(1), "57d1" + "0" * 20

    def publish(self, **draft):
        plan_draft(self.study, **draft).carry_out("test")
        plan_publishing(self.study, cohort=draft.get("cohort", "")).carry_out("test")
        self.study_id = self.study.listings.last().prolific_id
        return self

    def start(self, session=None, extra=""):
        submission = self.prolific.start(self.study_id, person := person_id(next(self.people)))
        query = f"PROLIFIC_PID={person}&STUDY_ID={self.study_id}&SESSION_ID={session or submission['id']}{extra}"
        rater = Visitor(self.study, query).go_on()
        rater.submission, rater.pid, rater.label = submission, person, rater.respondent.label
        return rater

    def finish(self, status="AWAITING REVIEW", **arrival):
        rater = self.start(**arrival).finish()
        rater.submission.update(status=status, entered_code=self.study.spec.completion.code)
        return rater

    def exclude(self, rater):
        review(rater.respondent, include=False, reason="Careless", actor="test")
        return rater


def run(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()), stderr=StringIO())
    return printed.getvalue()


def all_stored_text():
    call_command("dumpdata", "annotation", "surveys", "sessions", stdout=(dump := StringIO()))
    return dump.getvalue()
