from django.test import Client
from django.utils import timezone

from surveys.flow.entry import admit, new_token
from surveys.flow.entry_limit import seconds_until_entry
from surveys.recruitment.platforms import Arrival
from tests.support.raters import Rater, let_time_pass


def test_a_plain_link_lets_in_only_so_many_and_then_more_as_time_passes(make_study, settings):
    settings.ENTRY_LIMIT, study = 2, make_study(ratings_per_item=100)
    Rater(study, "from-a-platform").go_on()
    first, late = Rater(study).go_on(), Rater(study)
    let_time_pass(minutes=4)
    Rater(study).go_on()

    refused = Client().get("/s/office/")

    assert (refused.status_code, late.go_on().page.status) == (429, 429)
    assert b"Please come back later" in refused.content
    assert 0 < int(refused["Retry-After"]) <= 60
    assert study.participants.count() == 3
    assert Rater(study, client=first.client).url == first.url
    assert Rater(study, "another").go_on().page.status == 200
    assert Rater(make_study(slug="other")).go_on().page.status == 200
    let_time_pass(minutes=1)
    assert Rater(study).go_on().page.status == 200


def test_a_lecture_hall_behind_one_address_gets_in_at_once(make_study):
    study = make_study(ratings_per_item=1_000, items_per_rater=1)
    for _ in range(400):
        admit(study, Arrival(), new_token(), timezone.now())

    assert Rater(study).finish().respondent.responses.count() == 1


def test_it_costs_a_platforms_rater_no_query(study, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert seconds_until_entry(study, Arrival("prolific", "p1"), timezone.now()) == 0
