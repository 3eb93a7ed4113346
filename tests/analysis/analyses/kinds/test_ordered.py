from itertools import combinations, pairwise, product
from math import prod
from statistics import fmean

import numpy as np
import pytest

from analysis.analyses.kinds.ordered import ordered_figures
from analysis.stats.comparison.ordered import OrderedPair, Placed
from benchmarks.kinds_of_answer import KINDS, flagged
from tests.analysis.analyses.kinds.studies import (
    BLAME,
    ORDER,
    OWN,
    answers_by_item,
    blame,
    dataset_of,
    figure,
    model,
    order,
    own_answer,
    own_items,
    own_options,
    people,
    report_of,
)
from tests.analysis.simulated import text_of

WRONG = {"key": "wrong", "type": "scale", "text": "Wrong", "options": [*"1234", "10", "dk"], "off_scale": ["dk"]}


def by_cumulative_shares(first, second, points):
    """Σ step × (F − G)², with each square estimated from pairs of different answers, over the scale's length."""

    def square(answers, cut):
        return fmean(a <= cut and b <= cut for a, b in combinations(answers, 2))

    total = 0
    for cut, above in pairwise(points):
        across = fmean(a <= cut for a in first) * fmean(b <= cut for b in second)
        total += (above - cut) * (square(first, cut) + square(second, cut) - 2 * across)
    return total / (points[-1] - points[0])


def on_one_item(first, second):
    sides = (Placed(np.zeros(len(side), dtype=int), np.array(side, dtype=float)) for side in (first, second))
    return OrderedPair(*sides, item_count=1)


@pytest.mark.parametrize(("raters", "samples"), [(2, 2), (2, 4), (3, 2)])
def test_a_perfect_model_expects_exactly_0_at_any_number_of_answers(raters, samples):
    chances = {0: 0.5, 0.2: 0.3, 1: 0.2}

    expected = sum(
        prod(map(chances.get, drawn)) * on_one_item(drawn[:raters], drawn[raters:]).terms[0]
        for drawn in product(chances, repeat=raters + samples)
    )

    assert expected == pytest.approx([1, 0, 0], abs=1e-9)


def test_leaving_an_answer_out_changes_the_terms_as_working_them_out_again_does():
    rng = np.random.default_rng(0)
    sides = [Placed(rng.integers(6, size=n), rng.integers(5, size=n) / 4) for n in (18, 25)]
    pair = OrderedPair(*sides, item_count=6)

    for number, side in enumerate(sides):
        for answer, change in enumerate(pair.changes(number)):
            fewer = list(sides)
            fewer[number] = Placed(*(np.delete(column, answer) for column in side))
            assert change == pytest.approx((OrderedPair(*fewer, 6).terms - pair.terms)[side.item[answer]], abs=1e-9)


def test_it_is_the_squared_gap_between_cumulative_shares_without_what_is_off_the_scale():
    def answer(rng, item):
        return {"wrong": rng.choice(["1", "2", "3", "4", "10", "dk"][item % 3 :])}

    rated, sampled = people(answer), model(lambda rng, item: answer(rng, 0))
    first, second = (
        answers_by_item([r for r in side if r.answers["wrong"] != "dk"], "wrong") for side in (rated, sampled)
    )
    counted = [item for item in first if min(len(first[item]), len(second.get(item, []))) >= 2]

    found = figure(ordered_figures(dataset_of([WRONG], rated + sampled)), "ordered_distance", "wrong", "bot")

    assert found.n == len(counted) < 40
    assert found.value == pytest.approx(
        fmean(by_cumulative_shares(first[i], second[i], [1, 2, 3, 4, 10]) for i in counted)
    )


def test_each_item_with_its_own_scale_is_measured_along_its_own_length():
    rated, sampled = people(own_answer), model(lambda rng, item: {"answer": rng.choice(own_options(item))})
    first, second = (answers_by_item(side, "answer", lambda value: ord(value[-1]) - 97) for side in (rated, sampled))
    by_item = [by_cumulative_shares(first[f"i{n}"], second[f"i{n}"], range(len(own_options(n)))) for n in range(40)]

    results = ordered_figures(dataset_of([OWN | {"type": "scale"}], rated + sampled, own_items(40)))

    assert figure(results, "ordered_distance", "answer", "bot").value == pytest.approx(fmean(by_item))


def test_a_near_miss_costs_less_than_a_far_one_where_distance_cannot_tell_them_apart():
    def always(value):
        return lambda rng, item: {"wrong": value}

    report = report_of(
        [WRONG], people(always("1")) + model(always("2"), label="near") + model(always("10"), label="far")
    )

    def of_both(metric):
        return [figure(report.results, metric, "wrong", source).value for source in ("near", "far")]

    assert of_both("distance") == [2, 2]
    assert of_both("ordered_distance") == pytest.approx([1 / 9, 1])
    assert "where a near miss counts for less" in text_of(report.body(), "likeness")


def test_the_means_weigh_each_variable_alike():
    def answer(rng, item):
        return blame()(rng, item) | order(fine=item % 3)(rng, item)

    results = ordered_figures(dataset_of([BLAME, ORDER], people(answer) + model(lambda rng, item: answer(rng, 0))))
    keys = ["blame", "order.fine", "order.warn", "order.ignore"]
    values = [figure(results, "ordered_distance", key, "bot").value for key in keys]

    assert figure(results, "mean_ordered_distance", "", "bot").value == pytest.approx(fmean(values))
    assert figure(results, "mean_ordered_distance", "order", "bot").value == pytest.approx(fmean(values[1:]))


def test_a_listed_scale_adds_no_test_to_those_that_could_lead_the_report():
    def answer(rng, item):
        return {"wrong": rng.choice("1234")}

    tested = report_of([WRONG], people(answer) + model(answer)).context.findings.corrected

    assert "mean_distance" in {address.metric for address in tested}
    assert not [address for address in tested if "ordered" in address.metric]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["number", "ranking", "own options"])
def test_in_simulation_a_perfect_model_is_seldom_flagged_and_a_narrow_one_nearly_always(kind):
    assert flagged(KINDS[kind], runs=60) <= 7
    assert flagged(KINDS[kind], runs=10, spread=0.5) >= 90
