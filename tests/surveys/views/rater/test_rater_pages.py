import re
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.db import connection

from annotation.models import Respondent, Response
from surveys.models import Participant
from tests.support.console import client_of, member
from tests.support.raters import Rater, let_time_pass, prolific_id
from tests.support.studies import ATTENTION, CODE, COMMENT, EVERY_TYPE, HOSTILE, REACTION


def test_the_path_runs_from_consent_to_a_code_that_no_earlier_page_holds(make_study):
    study = make_study(
        consent={"text": "Please *read*.", "content_warning": "Rudeness."},
        instructions="Be honest.",
        demographics=[{"key": "age", "type": "choice", "text": "Age?", "options": ["young", "old"]}],
    )
    rater, pages = Rater(study, pid="p1"), []

    while rater.page.has_form:
        pages.append(rater.page.html)
        rater.go_on({"age": "old"})

    landmarks = ["Rudeness.", "Be honest.", *(item.text for item in rater.items), "Age?"]
    assert [landmark in page for landmark, page in zip(landmarks, pages, strict=True)] == [True] * 6
    assert f"What to do about {rater.items[0].columns['actor']}?" in pages[2]
    assert "Step 2 of 5" in pages[2]
    assert not any(CODE in page for page in pages)
    assert f'href="https://app.prolific.com/submissions/complete?cc={CODE}"' in rater.page.html
    assert f">{CODE}<" in rater.page.html
    assert (rater.respondent.standing, rater.respondent.demographics) == ("included", {"age": "old"})


def test_every_type_of_answer_is_stored_under_its_variable(make_study):
    answers = {"reaction": "gossip", "wrong": "4", "feeling": "pity", "feeling.pity": "3", "flaws": "__none__"}

    rater = Rater(make_study(questions=EVERY_TYPE)).go_on().go_on(answers | {"comment": " a\r\nb\x00 "})

    assert rater.respondent.responses.get().answers == {
        "reaction": "gossip",
        "wrong": "4",
        "feeling.anger": "0",
        "feeling.pity": "3",
        "flaws.rude": "0",
        "flaws.vague": "0",
        "comment": "a\nb\ufffd",
    }


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ({"wrong": None}, "Choose an answer."),
        ({"wrong": "9"}, "Choose one of the answers shown."),
        ({"wrong": ["1", "2"]}, "Choose one of the answers shown."),
        ({"feeling.anger": None}, "Choose an answer."),
        ({"flaws": None}, "Choose at least one answer"),
        ({"flaws": ["rude", "__none__"]}, "not both"),
        ({"flaws": ["rude", "other"]}, "Choose only from the answers shown."),
        ({"comment": "kept" + "x" * 10_000}, "10,000 characters or fewer"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_returns_the_page_with_the_other_answers_kept(make_study, mistake, error):
    rater = Rater(make_study(questions=EVERY_TYPE)).go_on()

    rater.go_on(
        {"reaction": "confront", "feeling": ["anger", "pity"], "feeling.pity": "2", "comment": "kept"} | mistake
    )

    assert rater.page.html.count(error) == 2  # in the summary, and beside the question
    assert "<title>Error:" in rater.page.html
    assert {("reaction", "confront"), ("feeling", "pity"), ("feeling.pity", "2")} <= rater.page.checked
    assert ">kept" in rater.page.html
    assert not Response.objects.exists()


def test_nothing_is_stored_without_consent(study):
    unanswered, declined = Rater(study).go_on({"consent": None}), Rater(study, pid="p1").go_on({"consent": "no"})

    assert "Choose an answer." in unanswered.page.html
    assert "return your submission" in declined.page.html
    assert not Respondent.objects.exists()


def test_a_form_sent_twice_without_cookies_is_stored_once(study):
    rater = Rater(study)

    while rater.page.has_form:
        url, form = rater.url, rater.page.filled()
        for _ in range(2):
            rater.client.cookies.clear()
            rater.url = url
            assert rater.post(form).page.status == 200

    assert (Participant.objects.count(), Response.objects.count()) == (1, 3)


def test_a_stale_tab_overwrites_nothing_and_moves_on(study):
    rater = Rater(study).go_on()
    stale = rater.page.filled({"wrong": "5"})
    rater.go_on(pages=2)

    rater.post(stale).go_on()

    assert rater.items[2].text in rater.page.html
    assert [response.answers["wrong"] for response in Response.objects.all()] == ["1", "1"]


def test_a_form_for_a_later_or_foreign_item_is_refused(study):
    rater = Rater(study).go_on()
    form = rater.page.filled()
    foreign = study.items.exclude(pk__in=[item.pk for item in rater.items]).first()
    names = [f"item-{item.position + 1}" for item in (rater.items[1], foreign)]

    statuses = [rater.post(form | {"_step": name}).page.status for name in (*names, "")]

    assert statuses == [400, 400, 400]
    assert not Response.objects.exists()


def test_the_same_platform_id_resumes_on_another_device(study):
    first = Rater(study, pid="p1").go_on(pages=2)

    second = Rater(study, pid="p1")

    assert first.items[1].text in second.page.html
    assert Participant.objects.get().submission_id == prolific_id("se-p1")


def test_a_plain_link_resumes_in_the_same_browser(study):
    rater = Rater(study).finish()

    rater.url = "/s/office/"

    assert CODE in rater.reload().page.html


@pytest.mark.parametrize("query", [{}, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}])
def test_a_platform_study_asks_for_a_missing_id(make_study, query):
    page = Rater(make_study(recruitment={"source": "prolific"}), **query).page

    assert "Your Prolific ID" in page.html
    assert not page.has_form


def test_a_completion_address_can_carry_the_code_and_the_id(make_study):
    study = make_study(completion={"code": CODE, "url": "https://example.org/done?c={code}&who={id}"})

    assert f"https://example.org/done?c={CODE}&amp;who=a%2Fb" in Rater(study, pid="a/b").finish().page.html


@pytest.mark.parametrize(("verb", "message"), [("pause", "is paused"), ("close", "has closed")])
def test_pausing_or_closing_stops_newcomers_and_lets_others_finish(study, verb, message):
    under_way, at_consent = Rater(study).go_on(), Rater(study)

    call_command("study", verb, "office")

    assert message in Rater(study).page.html
    assert message in at_consent.go_on().page.html
    assert CODE in under_way.finish().page.html


def test_a_form_from_another_site_is_refused(study):
    rater = Rater(study)

    response = rater.client.post(rater.url, rater.page.filled(), headers={"Origin": "https://elsewhere.example"})

    assert response.status_code == 403
    assert not Participant.objects.exists()


def test_a_studys_text_stays_text(make_study):
    wording = HOSTILE.replace("{", "{{").replace("}", "}}")
    study = make_study(
        items='id,text,actor\n1,"{0}","{0}"\n'.format(HOSTILE.replace('"', '""')),
        questions=[REACTION | {"options": [HOSTILE[:20], "b"]}, COMMENT | {"text": wording}],
        consent={"text": f"{wording} [x](javascript:alert(1)) ![x](https://elsewhere.example/x.png)"},
    )
    rater = Rater(study)
    consent = rater.page.html

    item = rater.go_on().go_on({"reaction": None, "comment": "</textarea><script>"}).page.html

    assert "&lt;script&gt;" in consent
    assert item.count("$a$ {{7}}") == 4  # the item, both questions and the error summary
    assert re.findall("<script[^ >]*.{0,24}", consent + item) == ['<script src="/static/rater.js" ']
    assert not any(markup in consent + item for markup in ("<img", 'href="javascript'))


def test_going_back_to_decline_is_not_told_that_nothing_was_stored(study):
    rater = Rater(study)
    url, form = rater.url, rater.page.filled()
    rater.go_on().client.cookies.clear()
    rater.url = url

    assert "You had already agreed" in rater.post(form | {"consent": "no"}).page.html


def test_on_a_shared_computer_each_visit_is_a_new_person(study):
    rater = Rater(study).finish()

    for _ in range(2):
        rater.url = "/s/office/?shared=1"
        rater.reload().finish()

    assert Participant.objects.filter(finished_at__isnull=False).count() == 3


SHUFFLED = REACTION | {"shuffle": True, "options": list("abcdefgh")}


def order_shown(rater):
    return [field["value"] for field in rater.page.inputs if field["name"] == "reaction"]


def test_a_reload_brings_back_the_same_page_in_the_same_order(make_study):
    rater = Rater(make_study(questions=[SHUFFLED])).go_on(pages=2)
    page, items = rater.page.html, rater.items

    assert rater.reload().page.html == page
    assert (rater.items, Response.objects.count()) == (items, 1)


def test_options_are_shuffled_for_each_rater_and_the_order_is_stored(make_study):
    study = make_study(questions=[SHUFFLED])
    raters = [Rater(study).go_on() for _ in range(3)]
    orders = [order_shown(rater) for rater in raters]

    stored = [rater.go_on({"reaction": "c"}).respondent.responses.get() for rater in raters]

    assert len({tuple(order) for order in orders}) > 1
    assert [response.option_order for response in stored] == [{"reaction": order} for order in orders]
    assert {response.answers["reaction"] for response in stored} == {"c"}


def test_changing_the_last_answer_after_finishing_changes_nothing(study):
    rater = Rater(study).go_on(pages=3)
    last = rater.page.filled()
    finished_at = rater.post(last).participant.finished_at

    assert CODE in rater.post(last | {"wrong": "5"}).go_on().page.html
    assert rater.participant.finished_at == finished_at
    assert {response.answers["wrong"] for response in Response.objects.all()} == {"1"}


def test_a_page_left_open_for_hours_is_saved_with_its_time(make_study):
    rater = Rater(make_study(minutes_to_finish=120)).go_on(pages=2)
    let_time_pass(minutes=90)

    rater.go_on()

    first, second = rater.respondent.responses.order_by("position")
    assert first.seconds < 600 < 5_400 <= second.seconds < 6_000
    assert not second.is_late


@pytest.mark.parametrize("encode", [dict, urlencode], ids=["multipart", "urlencoded"])
def test_ten_megabytes_of_text_get_a_clear_refusal(make_study, encode):
    rater = Rater(make_study(questions=[COMMENT])).go_on()
    kind = {"content_type": "application/x-www-form-urlencoded"} if encode is urlencode else {}

    response = rater.client.post(rater.url, encode(rater.page.filled() | {"comment": "x" * 10_000_000}), **kind)

    assert (response.status_code, "That was too much text" in response.text) == (413, True)
    assert (rater.participant.steps_done, Response.objects.count()) == (0, 0)


def test_a_database_fault_gives_back_what_was_entered_to_send_again(make_study):
    rater = Rater(make_study(questions=[COMMENT])).go_on()

    def full_disk(execute, sql, *arguments):
        return execute("this is not SQL" if sql.startswith("INSERT") else sql, *arguments)

    with connection.execute_wrapper(full_disk):
        rater.go_on({"comment": HOSTILE})
    assert (rater.page.status, rater.participant.steps_done) == (503, 0)

    assert rater.go_on().respondent.responses.get().answers == {"comment": HOSTILE}


def test_a_preview_goes_through_every_page_of_a_draft_and_stores_nothing(make_study, admin_client):
    study = make_study(questions=EVERY_TYPE, instructions="Be honest.", checks=[ATTENTION], debrief="It was a test.")
    call_command("study", "pause", "office")
    visitor, pages = Rater(study, client=admin_client), []
    visitor.url = "/console/studies/office/preview/"
    assert "Choose an answer." in visitor.reload().go_on({"consent": None}).page.html

    while visitor.page.has_form:
        pages.append(visitor.page.html)
        visitor.go_on()

    assert [("Be honest." in page, "Feelings?" in page, "Pick never." in page) for page in pages[1:]] == [
        (True, False, False),
        (False, True, False),
        (False, True, True),
        (False, True, False),
    ]
    assert all("Nothing is stored" in page for page in [*pages, visitor.page.html])
    assert "It was a test." in visitor.page.html
    assert not Respondent.objects.exists()


@pytest.mark.parametrize(
    ("source", "query"), [("sona", {"id": "4711"}), ("connect", {"participantId": "4711", "assignmentId": "a"})]
)
def test_sona_and_connect_raters_come_in_with_their_id_and_go_back_with_it(make_study, source, query):
    completion = {"code": CODE, "url": "https://example.org/credit?survey_code={id}"}
    study = make_study(recruitment={"source": source}, completion=completion)

    rater = Rater(study, **query).finish()

    assert (rater.participant.platform, rater.participant.external_id) == (source, "4711")
    assert 'href="https://example.org/credit?survey_code=4711"' in rater.page.html


def test_an_id_in_a_plain_link_resumes_and_sends_nobody_to_a_platform(study):
    first = Rater(study, rater="seat-4").go_on(pages=2)

    second = Rater(study, rater="seat-4").finish()

    assert (second.participant, second.participant.external_id) == (first.participant, "seat-4")
    assert "prolific" not in second.page.html.lower()


def test_only_an_owner_sees_the_completion_code_in_the_console(study):
    urls = ["/console/studies/office/preview/?page=9", "/console/studies/office/recruitment/"]

    for role, is_shown in (("reviewer", False), ("owner", True)):
        client = client_of(member(study, role))
        assert [CODE in client.get(url).text for url in urls] == [is_shown] * 2
