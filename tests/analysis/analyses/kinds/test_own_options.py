from collections import Counter
from dataclasses import replace
from itertools import combinations, product
from statistics import fmean

import pytest
import scipy.stats

from analysis.data.dataset import Group, Split
from analysis.results.computing import compute_results
from annotation.errors import BystanderError
from annotation.files.study_file.items import ItemRow
from tests.analysis.analyses.kinds.studies import (
    OWN,
    answers_by_item,
    dataset_of,
    figure,
    model,
    own_answer,
    own_items,
    own_options,
    people,
    report_of,
)
from tests.analysis.simulated import text_of

# Twins, in an order that is not the items'.
RATED = [replace(one, scenario=str(int(one.item[1:]) * 7 % 31)) for one in people(own_answer, ratings=4)[5:]]
SCENARIOS = {one.item: one.scenario for one in RATED}
LAST = [
    replace(one, scenario=SCENARIOS[one.item]) for one in model(lambda rng, item: {"answer": own_options(item)[-1]})
]


def match(pairs):
    return fmean(first == second for first, second in pairs)


def distance(first, second):
    return match(combinations(first, 2)) + match(combinations(second, 2)) - 2 * match(product(first, second))


@pytest.fixture(scope="module")
def report():
    return report_of([OWN], RATED + LAST, own_items(40))


def test_each_figure_is_a_mean_of_those_of_the_items(report):
    rated, sampled = answers_by_item(RATED, "answer", str), answers_by_item(LAST, "answer", str)
    matches = fmean(match(combinations(answers, 2)) for answers in rated.values())
    by_chance = fmean(1 / len(own_options(item)) for item in range(40))
    entropies = [scipy.stats.entropy([*Counter(answers).values()], base=2) for answers in rated.values()]
    expected = {
        ("raw_agreement", "human"): matches,
        ("brennan_prediger", "human"): (matches - by_chance) / (1 - by_chance),
        ("item_entropy_bits", "human"): fmean(entropies),
        ("item_entropy_bits", "bot"): 0,
        ("distance", "bot"): fmean(distance(rated[item], sampled[item]) for item in rated),
        ("mean_distance", "bot"): fmean(distance(rated[item], sampled[item]) for item in rated),
        ("spread_gap", "bot"): matches - 1,
    }

    found = {(metric, source): figure(report.results, metric, "answer", source).value for metric, source in expected}

    assert found == pytest.approx(expected)


def test_chance_agreement_is_that_of_the_items_which_count():
    twice = [one for one in RATED if int(one.item[1:]) % 4 == 0 or one.respondent.startswith("r1")]
    results = compute_results(dataset_of([OWN], twice, own_items(40)))

    raw = figure(results, "raw_agreement", "answer").value
    assert figure(results, "brennan_prediger", "answer").value == pytest.approx((raw - 0.5) / 0.5)


def test_a_share_is_only_ever_of_one_item_and_its_own_options(report):
    shares = [address for address in report.results if address.metric in ("share", "count")]
    count = answers_by_item(RATED, "answer", str)["i7"].count("7a")
    wilson = scipy.stats.binomtest(count, 4).proportion_ci(method="wilson")

    assert all(address.option in own_options(int(address.group.removeprefix("item=i"))) for address in shares)
    assert not {"share_gap", "entropy_bits", "jsd_bits", "alpha_nominal"} & {one.metric for one in report.results}
    found = figure(report.results, "share", "answer", option="7a", group="item=i7")
    assert (found.value, found.low, found.high) == pytest.approx((count / 4, *wilson), abs=1e-4)


def test_neither_the_order_of_an_items_options_nor_an_unused_one_moves_a_distance(report):
    def reordered(item):
        options = item.columns["options"].split("|")[::-1] + [f"spare {n}" for n in range(9 * (item.key == "i3"))]
        return replace(item, columns={"options": "|".join(options)})

    results = compute_results(dataset_of([OWN], RATED + LAST, map(reordered, own_items(40))))

    for metric in ("distance", "spread_gap", "agreement", "human_agreement"):
        own, other = figure(results, metric, "answer", "bot"), figure(report.results, metric, "answer", "bot")
        assert (own.value, own.low, own.high) == pytest.approx((other.value, other.low, other.high))


def test_the_report_claims_the_distance_and_quotes_an_items_own_options(report):
    summary, furthest = text_of(report.body(), "summary"), report.context.parted[0]

    assert "bot is compared item by item only, as each item has its own options." in summary
    assert "its answers differ from the raters’ (distance" in summary
    assert f"{own_options(int(furthest.key[1:]))[-1]} ×4" in text_of(report.body(), "items")
    assert "Each item’s shares" in text_of(report.body(), "own-options-1")


def test_a_split_gives_the_distance_in_each_group():
    halves = {"early": {f"i{n}" for n in range(20)}, "late": {f"i{n}" for n in range(20, 40)}}
    report = report_of([OWN], RATED + LAST, own_items(40))
    report.dataset.splits = [
        Split("half", "items", [Group(f"half={name}", name, keys) for name, keys in halves.items()])
    ]
    rated, sampled = answers_by_item(RATED, "answer", str), answers_by_item(LAST, "answer", str)

    found = figure(report.results, "distance", "answer", "bot", group="half=late")

    assert found.value == pytest.approx(fmean(distance(rated[item], sampled[item]) for item in halves["late"]))
    assert "distance from each group" in text_of(report.body(), "own-options-1")


def test_raters_who_are_put_back_may_bring_new_items_and_answers():
    dataset = dataset_of([OWN], people(own_answer, items=4, ratings=1), own_items(9))
    more = [replace(one, respondent="late") for one in people(own_answer, items=9, ratings=1)[6:]]

    larger = dataset.with_more_raters(more)

    variables, given = larger.own_variables["answer"], larger.people.answers("answer")
    read_back = [variables[item].values[option] for item, option in zip(given.item, given.option, strict=True)]
    assert read_back == [one.answers["answer"] for one in people(own_answer, items=4, ratings=1) + more]
    assert len(dataset.own_variables["answer"]) == 4


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([], "Item 'i0' has no options in 'options'"),
        ([ItemRow("i0", "?", "", {"options": "x|y"})], "Item 'i0', question 'answer': '0.' is not one of this item's"),
    ],
)
def test_an_answer_that_is_not_among_its_items_options_is_refused(items, message):
    with pytest.raises(BystanderError, match=message):
        dataset_of([OWN], people(own_answer, items=1), items)
