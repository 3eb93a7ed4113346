from itertools import product
from random import Random

import pytest

from annotation.errors import BystanderError
from annotation.imports.importing import store_ratings
from annotation.respondents.ratings import Rating
from benchmarks.experiment_worlds import AGREE, BLAME, FACTORS
from tests.analysis.planning.test_plan import plan, printed
from tests.support.studies import plain_items

CELLS = list(product(*FACTORS.values()))


@pytest.fixture
def make_experiment(make_study):
    def make(scenarios=1, **keys):
        rows = [
            f"s{s}-{n},A text.,s{s},{harm},{conduct}\n"
            for s in range(scenarios)
            for n, (harm, conduct) in enumerate(CELLS)
        ]
        usual = {"factors": FACTORS, "questions": [BLAME], "items_per_rater": scenarios, "ratings_per_item": 50}
        return make_study(items="id,text,scenario,harm,conduct\n" + "".join(rows), **usual | keys)

    return make


def test_four_cells_take_the_raters_of_a_t_test(make_experiment):
    make_experiment()

    size = plan("office", "--effect", 0.5, "--tests", 1)["size"]

    # Cohen's 64 in each of two groups, and a tenth more, in four equal cells.
    assert (size["raters"], size["items"], size["ratings_per_item"]) == (144, 4, 36)


def test_an_experiment_is_planned_for_the_reports_own_correction(make_experiment):
    make_experiment()

    text = printed("office", "--gap", 0.15, "--cost-per-rater", 2)

    assert "To detect an effect of 0.15 of the answers' range with 80% power at alpha 0.05, shared by 3 tests" in text
    assert "Set ratings_per_item to 47 in the study file." in text
    assert "raters 376.00" in text


@pytest.mark.parametrize(("between", "raters"), [([], 36), (["harm"], 128)])
def test_a_factor_between_subjects_takes_more_raters(make_experiment, between, raters):
    make_experiment(10, between=between)

    assert plan("office", "--effect", 0.5)["size"]["raters"] == raters


def test_raters_cannot_make_up_for_too_few_scenarios(make_experiment):
    make_experiment(5)

    with pytest.raises(BystanderError, match=r"No number of raters is enough.*Add scenarios"):
        plan("office", "--effect", 0.2)


def test_a_pilot_gives_the_spread(make_experiment):
    study, rng = make_experiment(), Random(0)
    store_ratings(
        study,
        [Rating(f"p{n}", "human", f"s0-{n % 4}", "", 0, {"blame": str(round(rng.gauss(50, 10)))}) for n in range(400)],
    )
    study.respondents.update(standing="included")

    found = plan("office", "--gap", 0.05, "--tests", 1)

    assert found["size"]["raters"] == pytest.approx(144, rel=0.15)
    assert "The variance is the pilot's, from 400 raters." in found["notes"]


def test_a_poll_is_planned_on_its_own_items(make_study):
    make_study(items=plain_items(10), questions=[AGREE], items_per_rater=10, ratings_per_item=200)

    size = plan("office", "--gap", 0.1, "--tests", 1)["size"]

    assert (size["items"], size["samples_per_item"]) == (10, size["raters"])
    assert size["raters"] == pytest.approx(1.1 * 7.85 * 0.25 * 2 / 0.1**2, abs=1)
    with pytest.raises(BystanderError, match="No number of raters is enough beside 5 samples an item"):
        plan("office", "--gap", 0.1, "--samples", 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("office",), "one of --gap and --effect"),
        (("office", "--gap", 0.1, "--effect", 1), "one of --gap and --effect"),
        (("--effect", 1), "give its SLUG"),
        (("office", "--effect", 1, "--metric", "distance"), "For distance, give --gap"),
        (("office", "--effect", 1, "--question", "blam"), "Did you mean 'blame'"),
    ],
)
def test_it_refuses_what_cannot_be_planned(make_experiment, arguments, message):
    make_experiment()

    with pytest.raises(BystanderError, match=message):
        plan(*arguments)
