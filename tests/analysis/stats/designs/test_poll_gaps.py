from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from analysis.stats.designs.poll_distance import Sheets, distance_on_items, gaps_against_chance
from analysis.stats.designs.poll_gaps import ItemAnswers, gap_on_items


def people(values):
    return ItemAnswers(np.array(values, dtype=float), np.arange(len(values)))


def model(values):
    return ItemAnswers(np.array(values, dtype=float))


@pytest.mark.parametrize(
    ("ones", "zeros", "samples"), [(0, 2000, [1] * 5), (4, 1996, [1]), (30, 10, [0, 0, 1]), (9, 0, [1])]
)
def test_a_share_on_one_item_has_fishers_exact_p(ones, zeros, samples):
    gap = gap_on_items([(people([1] * ones + [0] * zeros), model(samples))], is_share=True, span=1)

    assert gap.p == pytest.approx(stats.fisher_exact([[ones, zeros], [sum(samples), samples.count(0)]]).pvalue)
    assert gap.low < gap.high


def test_a_mean_of_two_samples_has_about_the_permutation_tests_p():
    answers = np.array([1] * 17 + [2, 5, 5.0])
    gaps = [answers[list(own)].mean() - np.delete(answers, own).mean() for own in combinations(range(20), 2)]

    gap = gap_on_items([(people(answers[:-2]), model(answers[-2:]))], is_share=False, span=4)

    assert gap.p == pytest.approx(np.mean(np.abs(gaps) >= gap.value - 1e-9), rel=0.5)  # a t test gives under 1e-5


def test_raters_who_answer_every_item_alike_count_once():
    raters, samples = people([1] * 10 + [0] * 10), model([1] * 140 + [0] * 60)

    gap = gap_on_items([(raters, samples)] * 10, is_share=True, span=1)

    assert gap.value == pytest.approx(0.2)
    assert gap.low < 0
    assert gap.p > 0.05


def sheets(counts, *, are_people):
    answers = np.eye(len(counts))[np.repeat(np.arange(len(counts)), counts)]
    return Sheets(answers, np.arange(len(answers)) if are_people else None)


def test_the_distance_is_the_unbiased_one():
    counts = [((3, 0, 0), (4, 0, 0)), ((2, 1, 0), (1, 3, 0)), ((1, 1, 1), (0, 0, 4)), ((0, 1, 3), (2, 1, 1))]
    pairs = [(sheets(human, are_people=True), sheets(other, are_people=False)) for human, other in counts]

    assert distance_on_items(pairs, np.zeros(3, dtype=int)).value == pytest.approx(0.125)


def test_one_sample_is_as_surprising_as_its_answer_is_rare():
    pair = sheets((900, 80, 20), are_people=True), sheets((0, 0, 1), are_people=False)

    assert gaps_against_chance([pair]).p == pytest.approx(0.015, abs=0.012)
