"""What a skip promises, and what it must not take with it."""

import pytest

from annotation.respondents.queries import count_by_standing
from surveys.hooks import item_skipped
from tests.support.raters import Rater, places
from tests.support.studies import ATTENTION, CODE, exported, plain_items

AGE = {"key": "age", "type": "choice", "text": "Age?", "options": ["young", "old"]}


@pytest.mark.parametrize(("answer", "standing"), [("never", "included"), ("always", "excluded")])
@pytest.mark.parametrize("demographics", [[], [AGE]], ids=["last", "before demographics"])
def test_a_check_whose_page_is_skipped_is_still_asked(make_study, demographics, answer, standing):
    study = make_study(items=plain_items(3), checks=[ATTENTION], demographics=demographics)
    rater = Rater(study).go_on(pages=2).skip().skip()

    assert set(rater.page.filled()) == {"_step", "attention"}
    assert CODE in rater.finish({"attention": answer}).page.html
    assert (rater.respondent.standing, rater.respondent.responses.count()) == (standing, 1)
    assert [row["page"] for row in exported(study, "pages")][3] == "Checks"


def test_someone_who_skips_everything_gets_their_code_and_is_not_in_the_analysis(make_study):
    study = make_study(items="id,text,scenario,actor\n1,He lied.,lie,Al\n2,She lied.,lie,Bea\n", items_per_rater=1)
    rater = Rater(study).go_on()
    assert "you may get another" in rater.page.html

    assert CODE in rater.skip().page.html
    assert (count_by_standing(study)["included"], places(study)) == (0, [0, 0])


def test_consent_and_the_pages_both_say_the_limit_on_skips(make_study):
    rater = Rater(make_study(skips_per_rater=2))

    assert "Skips allowed: 2." in rater.page.html
    assert "Skips left: 2." in rater.go_on().page.html
    assert "Skips left: 1." in rater.skip().page.html
    assert "You have no skips left (the limit is 2)." in rater.skip().page.html


def test_a_study_without_skips_never_speaks_of_them(make_study):
    rater = Rater(make_study(skips_per_rater=0))

    assert "skip" not in (rater.page.html + rater.go_on().page.html).lower()


def test_another_app_can_keep_a_skipped_item_from_being_replaced(study):
    def no_other(**_):
        return True

    item_skipped.connect(no_other)
    try:
        rater = Rater(study).go_on().skip()
    finally:
        item_skipped.disconnect(no_other)

    assert (len(rater.items), sum(places(study))) == (2, 2)
