"""A study's settings change while it has raters."""

import pytest

from annotation.respondents.queries import people
from annotation.studies.amendments import amendment_of_settings
from surveys.review.decisions import review, undo
from tests.support.raters import Rater, let_time_pass
from tests.support.studies import ATTENTION, WRONG, plain_items


@pytest.mark.race
@pytest.mark.parametrize(("before", "after", "heading"), [(20, 60, "All places are taken"), (60, 20, "you begin")])
def test_places_are_held_for_the_new_time_limit(make_study, before, after, heading):
    study = make_study(items=plain_items(3), ratings_per_item=1, minutes_to_finish=before)
    Rater(study).go_on()

    amendment_of_settings(study, minutes_to_finish=after).apply(actor="admin")
    let_time_pass(minutes=30)

    assert heading in Rater(study).page.html


def test_a_rater_whose_language_is_dropped_goes_on_in_the_first_and_is_recorded_so(make_study):
    items, question = "id,text,text.de\n1,A lie.,Eine Lüge.\n", WRONG | {"text.de": "Wie falsch?"}
    study = make_study(items=items, languages=["en", "de"], questions=[question])
    rater = Rater(study, lang="de").go_on()

    amendment_of_settings(study, languages=["en"], translations={}).apply(actor="admin")

    assert "A lie." in rater.reload().page.html
    assert rater.finish().respondent.responses.get().language == "en"


def test_an_undo_does_not_let_in_someone_whom_a_since_softened_check_stopped(make_study):
    study = make_study(checks=[ATTENTION | {"ends_survey": True}])
    rater = Rater(study).finish({"attention": "always"})
    batch = review(rater.respondent, include=True, reason="A slip", actor="admin")
    amendment_of_settings(study, checks=[ATTENTION | {"action": "flag"}]).apply(actor="admin")

    undo(people(study), batch, actor="admin")

    assert rater.respondent.standing == "excluded"
    assert not study.quotas.filter(taken__gt=0).exists()
