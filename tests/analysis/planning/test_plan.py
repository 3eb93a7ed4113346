import json
from io import StringIO
from math import ceil

import pytest
from django.core.management import CommandError, call_command

from annotation.errors import BystanderError
from tests.analysis.pilot import PilotStudy, harsher


def printed(*arguments):
    out = StringIO()
    call_command("plan", *map(str, arguments), stdout=out)
    return out.getvalue()


def plan(*arguments):
    return json.loads(printed(*arguments, "--json"))


def test_it_needs_no_study_and_no_database():
    design = ("--items-per-rater", 6, "--models", 2, "--excluded", 0.2)

    size = plan("--gap", 0.05, *design, "--cost-per-rater", 2.5, "--cost-per-sample", 0.01)["size"]

    # A yes with a Beta(2, 2) chance has E p(1 − p) = 0.2.
    assert size["items"] == pytest.approx(1.1 * 7.85 * 0.2 * (1 / 3 + 1 / 5) / 0.05**2, rel=0.02)
    assert size["raters"] == ceil(ceil(size["items"] * 3 / 6) / 0.8)
    assert size["samples"] == size["items"] * 5 * 2
    assert (size["rater_cost"], size["sample_cost"]) == pytest.approx((2.5 * size["raters"], 0.01 * size["samples"]))


def test_a_missing_price_is_never_taken_for_free():
    assert "n/a  raters need --cost-per-rater; samples need --cost-per-sample" in printed("--gap", 0.05)
    assert "raters 60.00; samples need --cost-per-sample" in printed("--gap", 0.5, "--cost-per-rater", 2)


@pytest.mark.parametrize(
    ("options", "times"), [(("--gap", 0.025), 4), (("--power", 0.9), 1.339), (("--tests", 10), 1.696)]
)
def test_a_harder_goal_takes_more_items(options, times):
    usual, harder = (plan("--gap", 0.05, *extra)["size"]["items"] for extra in ((), options))

    assert harder / usual == pytest.approx(times, rel=0.01)


def test_it_never_plans_too_few_scenarios_for_an_interval():
    found = plan("--gap", 0.9, "--items-per-rater", 100)

    assert (found["size"]["scenarios"], found["size"]["raters"]) == (30, 10)


def test_it_offers_only_designs_in_which_the_metric_is_defined():
    others = plan("--gap", 0.05, "--metric", "distance")["alternatives"]

    assert [(other["ratings_per_item"], other["samples_per_item"]) for other in others] == [
        (2, 5),
        (2, 20),
        (3, 20),
        (5, 5),
        (5, 20),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--gap", 5), "from 0.001 to 1"),
        (("--gap", "nan"), "from 0.001 to 1"),
        (("--gap", 0.1, "--metric", "distance", "--samples", 1), "needs at least 2 ratings and 2 samples an item"),
        (("--gap", 0.1, "--measure", "sanction"), "give a SLUG"),
    ],
)
def test_it_refuses_what_cannot_be_planned(options, message):
    with pytest.raises((BystanderError, CommandError), match=message):
        printed(*options)


def test_a_pilot_gives_the_variance(make_study):
    PilotStudy(make_study, 200).add_people().add_run("alike")

    found = plan("office", "--gap", 0.05, "--measure", "sanction", "--question", "would.friend")

    assert found["size"]["sigma"] == pytest.approx((0.2 * (1 / 3 + 1 / 5)) ** 0.5, rel=0.15)
    assert (
        found["notes"][0]
        == "The variance is the pilot's, from 200 scenarios, on its noisiest figure: sanction.would.friend for 'alike'."
    )
    assert "scenarios may be needed" in found["notes"][1]


def test_it_plans_for_the_noisiest_run_unless_told_which(make_study):
    pilot = PilotStudy(make_study, 90).add_people().add_run("alike")
    pilot.add_run("contrary", lambda tie, chances: [chances[0] < 0.5, 0, chances[0] >= 0.5])

    noisiest, chosen = plan("office", "--gap", 0.05), plan("office", "--gap", 0.05, "--model", "alike")

    assert "'contrary'" in noisiest["notes"][0]
    assert noisiest["size"]["items"] > 2 * chosen["size"]["items"]


def test_a_pilot_does_not_guess_at_designs_that_it_cannot_judge(make_study):
    PilotStudy(make_study, 30).add_people().add_run("harsh", harsher(0.2), samples=4)

    found = plan("office", "--gap", 0.05, "--metric", "distance")

    assert (found["size"]["samples_per_item"], found["alternatives"]) == (4, [])
    with pytest.raises(BystanderError, match="The pilot has 4 samples an item, and cannot tell what 20 would give"):
        plan("office", "--gap", 0.05, "--metric", "distance", "--samples", 20)


def test_a_study_with_no_answers_lends_its_design_and_says_so(make_study):
    make_study(ratings_per_item=4, items_per_rater=2)

    found = plan("office", "--gap", 0.05)

    size = found["size"]
    assert (size["items"], size["raters"]) == (2 * size["scenarios"], 2 * size["items"])
    assert found["notes"][0].startswith("The study is no pilot yet")
