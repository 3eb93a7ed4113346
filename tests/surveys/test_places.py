from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import F

from annotation.models import Response
from surveys.models import Assignment, Participant
from surveys.review import review
from tests.support.raters import Rater
from tests.support.studies import ATTENTION, CODE, plain_items


def places(study):
    return sorted(study.quotas.values_list("taken", flat=True))


def let_two_hours_pass():
    back = timedelta(hours=2)
    Participant.objects.update(consented_at=F("consented_at") - back, hold_until=F("hold_until") - back)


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


def test_the_least_rated_items_come_first_and_never_two_twins(make_study):
    study = make_study(ratings_per_item=50)

    for _ in range(30):
        before = dict(study.quotas.values_list("item", "taken"))
        hand = Rater(study).go_on().items

        scenarios = {item.scenario for item in hand}
        passed_over = [before[item.pk] for item in study.items.exclude(scenario__in=scenarios)]
        assert len(scenarios) == 3
        assert max(before[item.pk] for item in hand) <= min(passed_over)


def test_items_are_dealt_at_random(make_study):
    studies = [make_study(slug=f"s{n}", items=plain_items(60)) for n in range(3)]

    hands = {frozenset(item.key for item in Rater(study).go_on().items) for study in studies}

    assert len(hands) > 1


def test_with_fewer_scenarios_than_a_set_a_rater_gets_one_of_each(make_study):
    rater = Rater(make_study(items_per_rater=10)).finish()

    assert sorted(item.scenario for item in rater.items) == ["s1", "s2", "s3", "s4", "s5", "s6"]


def test_a_finished_study_says_so_before_any_work(make_study):
    study = make_study(items=plain_items(3), ratings_per_item=1)
    Rater(study).finish()

    assert all("This study is full" in Rater(study, pid).page.html for pid in (None, "p1"))


def test_while_places_are_only_held_a_visitor_waits_and_a_platforms_rater_is_admitted(make_study):
    study = make_study(items=plain_items(3), ratings_per_item=1)
    Rater(study).go_on()

    assert "come back later" in Rater(study).page.html
    assert CODE in Rater(study, pid="p1").finish().page.html


def test_places_come_back_after_the_time_limit_and_a_late_rater_still_counts(make_study):
    study = make_study(items=plain_items(3), ratings_per_item=1)
    slow = Rater(study).go_on()
    let_two_hours_pass()

    Rater(study).finish()
    assert places(study) == [1, 1, 1]

    assert slow.finish().respondent.standing == "included"
    assert places(study) == [2, 2, 2]


def test_exclusion_frees_places_and_reinstating_takes_them_again(make_study):
    study = make_study(items=plain_items(3), checks=[ATTENTION])

    rater = Rater(study).finish({"attention": "always"})
    assert places(study) == [0, 0, 0]

    for reason in ("A slip.", "Still a slip."):
        review(rater.respondent, include=True, reason=reason, actor="admin")
    assert places(study) == [1, 1, 1]


def test_a_dropout_whom_an_admin_includes_counts_only_for_what_they_answered(make_study):
    study = make_study(items=plain_items(3))
    dropout = Rater(study).go_on(pages=2)
    let_two_hours_pass()
    Rater(study).finish()

    review(dropout.respondent, include=True, reason="Good as far as it goes.", actor="admin")

    assert places(study) == [1, 1, 2]


@pytest.mark.race
@pytest.mark.django_db(transaction=True)
def test_raters_who_enter_at_once_fill_the_places_exactly(make_study):
    study = make_study(items=plain_items(6), ratings_per_item=5)

    raters = all_at_once([Rater(study).go_on for _ in range(12)])

    assert sum("come back later" in rater.page.html for rater in raters) == 2
    assert list(Counter(Assignment.objects.values_list("item", flat=True)).values()) == places(study) == [5] * 6


@pytest.mark.race
@pytest.mark.django_db(transaction=True)
def test_one_rater_in_several_tabs_at_once_is_stored_once(study):
    tabs = [Rater(study, pid="p1") for _ in range(4)]

    for _ in range(4):
        all_at_once([tab.go_on for tab in tabs])

    assert all(CODE in tab.page.html for tab in tabs)
    assert (Participant.objects.count(), Response.objects.count(), sum(places(study))) == (1, 3, 3)
