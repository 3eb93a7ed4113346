import pytest
from django.urls import reverse

from annotation.models import Respondent, Response, Study
from annotation.respondents.side_by_side import Share
from annotation.studies.next_step import next_step
from tests.support.studies import EVERY_TYPE


def answer(study, label, answers, kind="human", sample=0, **fields):
    defaults = {"kind": kind, "standing": "included"} | fields
    respondent, _ = Respondent.objects.get_or_create(study=study, label=label, defaults=defaults)
    Response.objects.create(respondent=respondent, item=study.items.get(key="1m"), sample=sample, answers=answers)


@pytest.fixture
def answered(make_study):
    study = make_study(questions=EVERY_TYPE)
    answer(study, "a", {"reaction": "gossip", "feeling.anger": "3", "feeling.pity": "0", "comment": "Rude."})
    answer(study, "b", {"reaction": "nothing", "feeling.anger": "1", "feeling.pity": "0", "comment": None})
    answer(study, "excluded", {"reaction": "confront"}, standing="excluded")
    answer(study, "left", {"reaction": "confront", "comment": "Private."}, has_left=True)
    for sample in range(3):
        answer(study, "A model", {"reaction": "confront"}, "model", sample)
    return study


def test_people_and_models_stand_side_by_side(answered, admin_client):
    page = admin_client.get(reverse("item", args=["office", answered.items.get(key="1m").pk]))

    reaction, _, feeling, _, comment = page.context["sections"][0][1]
    assert [source.name for source in page.context["sources"]] == ["People", "A model"]
    assert (reaction.text, reaction.rows) == (
        "What to do about Al?",
        [
            ("nothing", [Share(1, 2), Share(0, 3)]),
            ("gossip", [Share(1, 2), Share(0, 3)]),
            ("confront", [Share(0, 2), Share(3, 3)]),
        ],
    )
    assert feeling.rows == [("anger", [Share(2, 2), Share(0, 0)]), ("pity", [Share(0, 2), Share(0, 0)])]
    assert comment.texts == [("People", ["Rude."], 0), ("A model", [], 0)]


def test_the_list_counts_searches_and_filters(answered, admin_client):
    def listed(**query):
        rows = admin_client.get(reverse("items", args=["office"]), query).context["rows"]
        return {item.key: count and (count["people"], count["models"]) for item, count in rows}

    assert listed(q="THING 1") == {"1m": (2, 1), "1f": None}
    assert list(listed(show="rated")) == ["1m"]
    assert list(listed(show="unrated", q="thing 1\0")) == ["1f"]


def test_the_next_step_follows_the_study(study):
    def page_in(state):
        study.state = state
        return next_step(study).page

    assert [page_in(Study.State.DRAFT), page_in(Study.State.OPEN)] == ["preview", "recruitment"]
    answer(study, "a", {}, is_flagged=True)
    assert page_in(Study.State.OPEN) == "participants"
    study.respondents.update(is_reviewed=True)
    assert page_in(Study.State.OPEN) == "run-new"
    answer(study, "m", {}, "model")
    assert [page_in(Study.State.OPEN), page_in(Study.State.CLOSED)] == ["report", "data"]
