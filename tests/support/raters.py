"""A rater who sees only the HTML, as a browser does."""

from html.parser import HTMLParser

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
        first = {field["name"]: field["value"] for field in reversed(self.inputs)}
        return {name: value for name, value in (first | (answers or {})).items() if value is not None}


class Rater:
    def __init__(self, study, pid=None):
        self.client = Client(enforce_csrf_checks=True)
        self.url = f"/s/{study.slug}/" + (f"?PROLIFIC_PID={pid}&STUDY_ID=st&SESSION_ID=se-{pid}" if pid else "")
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
