"""Who is let in, under which id, and what the others are told."""

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.editing.saving import change_study
from annotation.files.study_file.reading import read_study
from annotation.models import Respondent
from annotation.privacy.erased_ids import remember_erased
from annotation.studies.lifecycle import set_state
from surveys.flow.entry import TurnedAwayError, admit, new_token
from surveys.models import Participant
from surveys.recruitment.platforms import Arrival
from tests.support.raters import Rater, places, prolific_id
from tests.support.studies import CODE, WRONG, plain_items, write_study

PERSON = prolific_id("jo")
PREVIEW = "0fx3k2m9q7zt"
OTHER_SPELLINGS = [PERSON.upper(), f"{PERSON}@email.prolific.com", f" {PERSON}\u200b ", f"{PERSON[:12]} {PERSON[12:]}"]


@pytest.fixture
def listed(make_study):
    """A study on Prolific that one rater fills."""
    return make_study(recruitment={"source": "prolific"}, items=plain_items(3), ratings_per_item=1)


@pytest.mark.parametrize(
    ("source", "query"),
    [
        ("prolific", {"PROLIFIC_PID": "jo@example.com"}),
        ("prolific", {"PROLIFIC_PID": "jo@example.com", "SESSION_ID": PREVIEW}),
        ("prolific", {"PROLIFIC_PID": PERSON[:-1], "SESSION_ID": prolific_id("session")}),
        ("sona", {"id": "Joanna"}),
        ("connect", {"participantId": "jo@example.com"}),
    ],
)
def test_an_id_that_cannot_be_paid_is_asked_for_again_before_any_work(make_study, source, query):
    visitor = Rater(make_study(recruitment={"source": source}), **query)

    assert "We do not recognise that ID" in visitor.page.html
    assert visitor.page.filled() == query
    assert "We do not recognise that ID" in visitor.post({"consent": "yes"}).page.html
    assert not Respondent.objects.exists()


@pytest.mark.parametrize("spelling", OTHER_SPELLINGS)
def test_an_id_is_stored_as_prolific_writes_it_and_takes_the_study_once(listed, spelling):
    first = Rater(listed, PROLIFIC_PID=spelling).finish()

    assert first.participant.external_id == PERSON
    assert {Rater(listed, PROLIFIC_PID=again).url for again in (PERSON, *OTHER_SPELLINGS)} == {first.url}


@pytest.mark.parametrize(
    ("stored", "given"),
    [(PERSON.upper(), PERSON), (f"{PERSON}@email.prolific.com", PERSON), ("jo@example.com", "jo@example.com")],
)
def test_someone_whose_id_was_stored_as_they_typed_it_can_finish(listed, stored, given):
    under_way = Rater(listed, PERSON).go_on(pages=2)
    Participant.objects.update(external_id=stored)

    assert Rater(listed, PROLIFIC_PID=given).url == under_way.url


def test_a_connect_id_in_small_letters_is_the_same_person(make_study):
    study = make_study(recruitment={"source": "connect"})

    assert Rater(study, participantId="AB12CD").go_on().url == Rater(study, participantId="ab12cd").url


@pytest.mark.parametrize("spelling", [PERSON, *OTHER_SPELLINGS])
def test_someone_who_was_erased_is_turned_away_before_any_work(listed, spelling):
    call_command("erase", "office", Rater(listed, PERSON).finish().respondent.label, "--yes")

    visitor = Rater(listed, PROLIFIC_PID=spelling)

    assert "You cannot take this study again" in visitor.page.html
    assert not visitor.page.has_form


def test_an_erasure_after_the_consent_page_was_shown_still_keeps_them_out(study):
    remember_erased(study, ["seat-4"])

    with pytest.raises(TurnedAwayError, match="erased"):
        admit(study, Arrival(external_id="seat-4"), new_token(), timezone.now())


def test_a_trial_through_prolifics_preview_says_so_and_takes_no_place(listed):
    trial = Rater(listed, "researcher", SESSION_ID=PREVIEW)
    assert "This link is a preview" in trial.page.html
    trial.go_on()
    assert places(listed) == [0, 0, 0]

    assert CODE in trial.skip().finish().page.html
    assert (trial.respondent.kind, trial.respondent.standing, places(listed)) == ("trial", "excluded", [0, 0, 0])
    paid = Rater(listed, PERSON)
    assert "preview" not in paid.page.html
    assert paid.finish().respondent.standing == "included"
    assert Rater(listed, "mock", PROLIFIC_PID="mock", SESSION_ID=PREVIEW).page.has_form  # though the study is full


def test_a_trial_resumes_by_its_own_link_and_blocks_no_later_visit(make_study):
    study = make_study(recruitment={"source": "prolific"}, checks=[{"key": "twice", "type": "duplicate"}])
    trial = Rater(study, PERSON, SESSION_ID=PREVIEW).finish()
    assert Rater(study, PERSON, SESSION_ID=PREVIEW).url == trial.url
    assert Rater(study, PERSON, SESSION_ID="another").finish().url != trial.url

    real = Rater(study, PERSON, client=trial.client).finish()

    assert (real.participant.external_id, real.respondent.standing) == (PERSON, "included")
    assert Rater(study, PERSON, SESSION_ID=PREVIEW).url == real.url


def test_a_question_can_still_be_changed_after_a_trial(listed, admin_user, tmp_path):
    Rater(listed, "researcher", SESSION_ID=PREVIEW).go_on().skip().finish()
    Rater(listed, "colleague", SESSION_ID=PREVIEW).go_on().withdraw()
    set_state(listed, "paused", actor="test")
    file = read_study(write_study(tmp_path, questions=[WRONG]))

    changed = change_study(listed, file, "", user=admin_user)

    assert (list(changed.instrument.variables), Respondent.objects.count()) == (["wrong"], 0)


@pytest.mark.parametrize(("pid", "instruction"), [(None, "come back later"), (PERSON, "return your submission")])
def test_a_paused_study_gives_one_instruction(study, pid, instruction):
    call_command("study", "pause", "office")

    page = Rater(study, pid).page.html

    assert [said for said in ("come back later", "return your submission") if said in page] == [instruction]
