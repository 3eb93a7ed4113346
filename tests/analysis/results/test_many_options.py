"""Large tables are sparse, and are worked on in pieces. benchmarks/report_memory.py shows what that saves."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

from analysis.analyses.likeness import LIKENESS, OVERALL, likeness_figures, option_counts
from analysis.analyses.strengths import entropy_tests, level_scores, strength_figures
from analysis.data import quantities
from analysis.results.computing import Address, compute_results
from analysis.stats import HUMAN, Answers, arrays, counts, question_figures, tables
from analysis.stats.agreement import alpha
from analysis.stats.intervals import from_counts
from tests.analysis.analyses.test_off_scale import ratings, spec
from tests.analysis.simulated import dataset_of, model, people
from tests.analysis.stats.helpers import assert_same, estimates, random_answers

POINTS = ["1", "2", "3"]


def test_sparse_tables_in_small_pieces_give_the_same_figures(monkeypatch):
    def figures():
        return compute_results(dataset_of(ratings(POINTS, "dk"), spec(POINTS, "dk")))

    expected = figures()
    monkeypatch.setattr(tables, "MOST_DENSE_OPTIONS", 0)
    monkeypatch.setattr(counts, "MOST_PAIRED_OPTIONS", 0)
    monkeypatch.setattr(from_counts, "SPARSE_FROM_OPTIONS", 0)
    monkeypatch.setattr(arrays, "CHUNK_ENTRIES", 1_500)
    monkeypatch.setattr(quantities, "BATCH_ENTRIES", 1)

    found = figures()

    assert found.keys() == expected.keys()
    for address, estimate in found.items():
        assert vars(estimate) == pytest.approx(vars(expected[address]), abs=1e-4), address


def test_holding_the_ranks_of_a_long_scale_keeps_ordinal_alpha_and_nearly_its_interval(monkeypatch):
    rng = np.random.default_rng(1)
    item = np.arange(200).repeat(3)
    answers = Answers(item, (rng.uniform(0, 25, 200)[item] + rng.uniform(0, 15, 600)).astype(int))

    found = estimates(answers, options=40, scale=True)["alpha_ordinal", HUMAN]
    monkeypatch.setattr(alpha, "MOST_PAIRED_OPTIONS", 40)
    exact = estimates(answers, options=40, scale=True)["alpha_ordinal", HUMAN]

    assert found.value == exact.value
    assert [found.low, found.high] == pytest.approx([exact.low, exact.high], abs=0.01)


@pytest.mark.slow
def test_no_table_of_items_by_options_is_ever_held():
    items, options, rng = 4_000, 2_000, np.random.default_rng(1)
    rated = random_answers(rng, items=items, per_item=(1, 1), options=options, raters=50)
    models = {f"model {n}": random_answers(rng, items=items, per_item=(1, 1), options=options) for n in range(3)}

    tracemalloc.start()
    question_figures(rated, models, scenario_of_item=np.arange(items) // 40, option_count=options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 4 * items * options * 8  # the four sources' counts alone


def test_distance_taken_one_variable_at_a_time_is_that_of_all_at_once():
    dataset = dataset_of(people(45) + model(45))
    terms = partial(LIKENESS.terms_by_scope, np.ones((len(dataset.asked), 1)))
    draws = dataset.resampler.draw(terms, LIKENESS.formula, *(option_counts(dataset, one) for one in dataset.sources))
    [expected] = draws["mean_distance"].estimates("", is_tested=True)

    found = likeness_figures(dataset)[Address("mean_distance", OVERALL, "", "bot")]

    assert vars(found) == pytest.approx(vars(expected), abs=1e-6)


def test_entropy_tests_taken_one_pick_at_a_time_are_those_of_all_at_once(monkeypatch):
    dataset = dataset_of(ratings(POINTS, "dk"), spec(POINTS, "dk"))
    own, other = (level_scores(source, dataset.instrument.families()["feel"]) for source in dataset.sources)
    expected = entropy_tests("feel", own, {"bot": other})
    monkeypatch.setattr(quantities, "BATCH_ENTRIES", 1)

    found = strength_figures(dataset)

    assert_same({address: found[address] for address in expected}, expected)
