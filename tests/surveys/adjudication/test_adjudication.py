import pytest
from django.core.management import call_command
from django.urls import reverse

from analysis.report.caching import CachedStudyReport
from analysis.report.choices import Choices
from annotation.errors import BystanderError
from annotation.models import Respondent, Response, Role
from annotation.respondents.references import adjudicated
from surveys.adjudication.disputes import adjudication_queue
from surveys.adjudication.rater_agreement import agreement_of_raters, all_together
from surveys.adjudication.rulings import set_reference, undo_ruling
from tests.support.api import api_of
from tests.support.console import client_of, hidden_fields, member
from tests.support.studies import COMMENT, FLAWS, REACTION, WRONG, exported

ITEMS = "id,text,actor,one,two,options\n" + "".join(f"i{n},Thing {n}.,Al,One,Two,a{n}|b{n}\n" for n in range(4))
QUESTIONS = [
    REACTION,
    WRONG | {"show_if": {"reaction": ["confront"]}},
    FLAWS,
    COMMENT,
    {"key": "blame", "type": "number", "text": "Blame?", "min": 0, "max": 50},
    {"key": "order", "type": "ranking", "text": "Rank.", "options": ["fine", "warn"]},
    {"key": "own", "type": "choice", "text": "Own?", "options_from": "options"},
    {"key": "better", "type": "preference", "text": "Which?"},
]


def rate(study, label, kind="human", standing="included", **by_item):
    respondent = Respondent.objects.create(study=study, label=label, kind=kind, standing=standing)
    for key, answers in by_item.items():
        Response.objects.create(respondent=respondent, item=study.items.get(key=key), answers=answers)


@pytest.fixture
def study(make_study):
    """Raters differ on the reaction to i1, and on the reaction to and the blame for i2."""
    study = make_study(items=ITEMS, pair=["one", "two"], questions=QUESTIONS)
    gossip, confront = {"reaction": "gossip"}, {"reaction": "confront", "wrong": "4"}
    rate(study, "ann", i0=gossip | {"comment": "Hm", "blame": None}, i1=gossip, i2=gossip | {"blame": "10"}, i3=gossip)
    rate(study, "ben", i0=gossip | {"comment": "Oh", "blame": "5"}, i1=confront, i2=confront | {"blame": "20"})
    rate(study, "cat", i1=gossip)
    rate(study, "careless", standing="excluded", i0=confront)
    rate(study, "judge", kind="model", i0=confront, i1={"reaction": "nothing", "comment": "A model's words"})
    return study


def rule(study, item, reason="It is plain.", **values):
    values = {key.replace("__", "."): value for key, value in values.items()}
    return set_reference(study.items.get(key=item), values, reason=reason, actor="reviewer")


def queue(study):
    return {dispute.item_key: dispute.waiting for dispute in adjudication_queue(study)}


def test_the_queue_has_what_included_people_answered_differently_until_it_is_ruled_on(study):
    assert queue(study) == {"i1": ["reaction"], "i2": ["reaction", "blame"]}

    rule(study, "i1", reaction="gossip")
    rule(study, "i2", blame="15")

    assert queue(study) == {"i2": ["reaction"]}


def test_a_ruling_and_its_undoing_are_logged_exported_and_outdate_the_report_and_change_nothing_else(study):
    def untouched():
        return [exported(study, table) for table in ("ratings", "baseline", "agreement", "participants")]

    before, report = untouched(), CachedStudyReport(study, Choices())
    prints = {report.fingerprint()}
    first = rule(study, "i1", reaction="Gossip", reason="=Two of three")
    prints.add(report.fingerprint())
    second = rule(study, "i1", reaction="nothing")
    assert rule(study, "i1", reaction="nothing") == second
    assert (adjudicated(study), untouched()) == ({("i1", "reaction"): "nothing"}, before)
    assert [row["status"] for row in exported(study, "references")] == ["replaced", "current"]
    with pytest.raises(BystanderError, match="later ruling"):
        undo_ruling(first, actor="owner")
    prints.add(report.fingerprint())

    undo_ruling(second, actor="owner")

    assert adjudicated(study) == {("i1", "reaction"): "gossip"}
    assert len(prints | {report.fingerprint()}) == 4
    assert [(row["status"], row["undone_by"]) for row in exported(study, "references")] == [
        ("current", ""),
        ("undone", "owner"),
    ]
    assert [(row["action"], row["detail"]) for row in exported(study, "audit")[-3:]] == [
        ("set a reference", "item i1: reaction = gossip. =Two of three"),
        ("set a reference", "item i1: reaction = nothing. It is plain."),
        ("undid a reference", "item i1: reaction = nothing"),
    ]
    with pytest.raises(BystanderError, match="undone already"):
        undo_ruling(second, actor="owner")


@pytest.mark.parametrize(
    ("values", "refusal"),
    [
        ({"reaction": "shout"}, "not one of the options"),
        ({"reacton": "gossip"}, "Did you mean 'reaction'"),
        ({"comment": "Hm"}, "own words"),
        ({"reaction": "gossip", "wrong": "1"}, "one question"),
        ({}, "one question"),
        ({"blame": "51"}, "from 0 to 50"),
        ({"order__fine": "1"}, "'order.warn' too"),
        ({"order__fine": "1", "order__warn": "1"}, "both have rank 1"),
        ({"own": "a2"}, "not one of this item's options"),
        ({"better": "A"}, r"not one of the options \(one, two\)"),
        ({"reaction": "gossip", "reason": " "}, "Give a reason"),
    ],
)
def test_a_ruling_that_no_rater_could_have_given_is_refused(study, values, refusal):
    with pytest.raises(BystanderError, match=refusal):
        rule(study, "i1", **values)

    assert adjudicated(study) == {}


def test_each_raters_agreement_is_the_share_of_others_answers_that_equal_theirs(study):
    raters = agreement_of_raters(study)

    # ann meets ben on i0 (same), ben and cat on i1 (one is the same) and ben on i2 (not).
    # The numbers 10 and 20 are a fifth of the range apart.
    assert [(one.label, one.shared_items, one.same.value, one.gap.value) for one in raters] == [
        ("ann", 3, 2 / 4, 0.2),
        ("ben", 3, 1 / 4, 0.2),
        ("cat", 1, 1 / 2, None),
    ]
    assert all_together(raters).same.value == 2 / 5


def test_tick_boxes_together_weigh_as_much_as_one_choice(make_study):
    study = make_study(questions=[REACTION, FLAWS])
    rate(study, "ann", **{"1m": {"reaction": "gossip", "flaws.rude": "1", "flaws.vague": "0"}})
    rate(study, "ben", **{"1m": {"reaction": "nothing", "flaws.rude": "1", "flaws.vague": "1"}})

    assert [one.same.value for one in agreement_of_raters(study)] == [0.25, 0.25]


class Desk:
    def __init__(self, study, role=Role.REVIEWER, name=None):
        self.study, self.client = study, client_of(member(study, role, name))

    def open(self, item, question=""):
        self.url = reverse("ruling", args=["office", self.study.items.get(key=item).pk]) + f"?question={question}"
        self.page = self.client.get(self.url)
        return self

    def send(self, **fields):
        self.page = self.client.post(self.url, hidden_fields(self.page) | fields, follow=True)
        self.url = self.page.redirect_chain[-1][0] if self.page.redirect_chain else self.url
        return self


def test_a_reviewer_goes_through_the_queue_without_seeing_a_models_answer(study):
    desk = Desk(study).open("i1")
    assert all(text in desk.page.text for text in ("×2: ann, cat", "×1: ben", "(not shown)"))
    assert not any(text in desk.page.text for text in ("judge", "A model"))

    desk.send(reaction="gossip", _reason="Most").send(reaction="confront", _reason="Grave").send(
        blame="15", _reason="Mid"
    )

    assert adjudicated(study) == {("i1", "reaction"): "gossip", ("i2", "reaction"): "confront", ("i2", "blame"): "15"}
    assert all(text in desk.page.text for text in ("Nothing is waiting", "Decided (2)"))
    desk.open("i2", "blame").send(_undo="1")
    assert queue(study) == {"i2": ["blame"]}


@pytest.mark.parametrize(
    ("question", "fields", "stored"),
    [
        ("wrong", {"wrong": "2"}, {"wrong": "2"}),
        ("flaws", {"flaws": ["vague"]}, {"flaws.rude": "0", "flaws.vague": "1"}),
        ("order", {"order.fine": "2", "order.warn": "1"}, {"order.fine": "2", "order.warn": "1"}),
        ("own", {"own": "b0"}, {"own": "b0"}),
    ],
)
def test_the_desk_takes_a_ruling_on_every_kind_of_question_disputed_or_not(study, question, fields, stored):
    desk = Desk(study).open("i0", question)

    desk.send(**fields, _reason="Checked")

    assert adjudicated(study) == {("i0", key): value for key, value in stored.items()}


def test_a_ruling_on_a_pair_is_blind_and_stores_the_column_that_stood_on_the_chosen_side(make_study):
    keys = [f"i{n}" for n in range(8)]
    items = "id,text,by_alpha,by_omega\n" + "".join(f"{key},Ask {key}.,Good reply,Poor reply\n" for key in keys)
    study = make_study(items=items, pair=["by_alpha", "by_omega"], questions=QUESTIONS[-1:])
    for label, column in [("ann", "by_alpha"), ("ben", "by_omega")]:
        rate(study, label, **{key: {"better": column} for key in keys})
    desk, sides_of_good = Desk(study), set()

    for key in keys:
        page = desk.open(key).page.text
        side = "A" if page.index("Good reply") < page.index("Poor reply") else "B"
        sides_of_good.add(side)
        assert f'>{side}</strong> <span class="hint">×1: ann' in page
        page += desk.send(better=side, _reason="Checked").open(key).page.text
        assert f'value="{side}" checked' in page
        assert "by_" not in page

    assert sides_of_good == {"A", "B"}
    assert adjudicated(study) == {(key, "better"): "by_alpha" for key in keys}


def test_a_ruling_from_an_outdated_page_or_with_a_gap_is_refused_and_its_reason_is_kept(study):
    slow, quick = Desk(study).open("i1"), Desk(study, name="quick").open("i1")
    assert "Give a reason" in quick.send(reaction="gossip").page.text
    assert ">Most</textarea>" in quick.send(_reason="Most").page.text
    quick.send(reaction="gossip", _reason="Most")

    slow.send(reaction="confront", _reason="A long argument")

    assert all(text in slow.page.text for text in ("has changed since", ">A long argument</textarea>", "By quick"))
    assert adjudicated(study) == {("i1", "reaction"): "gossip"}


def test_the_command_lists_shows_sets_and_undoes(study, capsys):
    call_command("adjudicate", "office")
    assert capsys.readouterr().out == "i1\treaction\ni2\treaction, blame\n"

    call_command("adjudicate", "office", "i1", "--set", "reaction", "gossip", "--reason", "Most")
    call_command("adjudicate", "office", "i1", "--set", "flaws.rude", "1", "--reason", "Rude")
    call_command("adjudicate", "office", "i1")
    call_command("adjudicate", "office", "i1", "--undo", "reaction")

    assert "reaction\tgossip (2); confront (1)\tReference: gossip" in capsys.readouterr().out
    assert adjudicated(study) == {("i1", "flaws.rude"): "1", ("i1", "flaws.vague"): "0"}


def test_the_api_lists_sets_and_undoes(study):
    api, url = api_of(member(study, Role.REVIEWER)), "/api/v1/studies/office/"
    assert [row["item"] for row in api.get(f"{url}adjudication-queue/").json()["results"]] == ["i1", "i2"]

    ruling = api.post(f"{url}rulings/", {"item": "i1", "answers": {"reaction": "gossip"}, "reason": "Most"}).json()

    assert (ruling["is_in_force"], ruling["actor"], list(queue(study))) == (True, "reviewer-of-office", ["i2"])
    assert api.delete(f"{url}rulings/{ruling['id']}/").status_code == 204
    assert [row["is_in_force"] for row in api.get(f"{url}rulings/").json()["results"]] == [False]
    assert api.get(f"{url}rater-agreement/").json()["results"][2] == {
        "respondent": "cat",
        "shared_items": 1,
        "agreement": 0.5,
        "number_gap": None,
    }
