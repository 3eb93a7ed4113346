"""The simulator on pairs, conditions, own options, display logic and scored scales, and on the bundled studies."""

from collections import Counter
from statistics import correlation, mean

import pytest

from analysis.report.building import study_report
from annotation.models import Response
from annotation.questions.simulator import Simulator
from bystander.install.demo import demo_simulation, demo_study
from surveys.simulation import simulate_model, simulate_raters
from tests.support.every_kind import PAIR, make_every_kind, own_options
from tests.support.raters import Rater

EXAMPLES = ["reply-pairs", "intent-and-outcome", "everyday-poll"]


@pytest.fixture
def simulation(make_study, tmp_path):
    study = make_every_kind(make_study, tmp_path, is_simulation=True, ratings_per_item=20)
    simulate_raters(study, Simulator({"with the columns": {"tone=blunt": 2}}, seed=1))
    simulate_model(study, Simulator({}, seed=2), "simulated-model", samples=2)
    return study


def responses(kind):
    return list(Response.objects.filter(respondent__kind=kind).select_related("item"))


def test_a_rater_meets_one_condition_and_no_twins_and_a_planted_effect_shows(simulation):
    people = responses("simulated")
    tones = {(one.respondent_id, one.item.columns["tone"]) for one in people}

    def blame(tone):
        return mean(float(one.answers["blame"]) for one in people if one.item.columns["tone"] == tone)

    assert Counter(tone for _, tone in tones) == {"polite": 60, "blunt": 60}
    assert simulation.participants.count() == 120
    assert len({(one.respondent_id, one.item.scenario) for one in people}) == len(people)
    assert set(Counter(one.item_id for one in people).values()) == {20}
    assert blame("blunt") - blame("polite") > 15


def test_sides_are_random_for_raters_and_alternate_for_a_model(simulation):
    on_the_left = Counter(one.option_order["better"][0] for one in responses("simulated"))
    of_model = Counter((one.item_id, *one.option_order["better"]) for one in responses("model"))

    assert all(90 < on_the_left[column] < 150 for column in PAIR)
    assert set(of_model.values()) == {1}


def test_answers_follow_the_display_logic_and_the_items_own_options(simulation):
    for one in responses("simulated") + responses("model"):
        answers = one.answers
        assert ("how" in answers, "why" in answers) == (answers["reaction"] == "confront", answers["better"] == "tie")
        assert answers["answer"] in own_options(int(one.item.key[0]))
        assert sorted(answers[f"order.{option}"] for option in ("fine", "warn", "ignore")) == ["1", "2", "3"]


def test_a_scored_scales_answers_hang_together_and_a_reversed_one_runs_against_them(simulation):
    people = [one.demographics for one in simulation.respondents.filter(kind="simulated")]
    trusting, open_, wary = ([int(one[key]) for one in people] for key in ("trusting", "open", "wary"))

    assert correlation(trusting, wary) < -0.3 < 0.3 < correlation(trusting, open_)
    assert all(("years" in one) == (one["works"] == "employed") for one in people)


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("reply-pairs", {"attention": "rarely"}),
        (
            "intent-and-outcome",
            {"blame": "40", "response.let_go": "1", "response.apology": "2", "response.penalty": "3"},
        ),
        ("everyday-poll", {}),
    ],
)
def test_a_rater_can_finish_a_bundled_study_which_says_who_wrote_it(admin_client, name, answers):
    study = demo_study(name)

    rater = Rater(study).finish(answers)

    assert study.spec.completion.code in rater.page.html
    assert rater.respondent.responses.count() == study.spec.items_per_rater
    assert "model-written" in admin_client.get(study.get_absolute_url()).text


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EXAMPLES, "support-replies"])
def test_a_bundled_studys_simulation_has_a_report_that_says_what_it_is(db, tmp_path, name):
    study = demo_simulation(name)

    study_report(study).write(tmp_path)

    html = (tmp_path / "report.html").read_text()
    assert "A program made up these raters" in html
    assert "model-written" in html
    assert demo_simulation(name) == study


def test_the_experiments_raters_each_meet_both_levels_of_the_factor_that_is_within_them(db):
    demo_simulation("intent-and-outcome")

    met = Counter(
        rater for rater, _ in {(one.respondent_id, one.item.columns["outcome"]) for one in responses("simulated")}
    )

    assert mean(levels == 2 for levels in met.values()) > 0.9
