from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from tests.analysis.stats.helpers import MODEL, assert_values, counted, estimates, random_answers, rated


def test_worked_example():
    people = counted((3, 0, 0), (2, 1, 0), (1, 1, 1), (0, 1, 3))
    model = counted((4, 0, 0), (1, 3, 0), (0, 0, 4), (2, 1, 1))

    found = estimates(people, model, options=3)

    assert_values(found, MODEL, distance=0.125, spread_gap=-0.208333, jsd_bits=0.000523, entropy_bits=1.546180)
    assert_values(found, MODEL, agreement=0.5, human_agreement=0.520833, agreement_gap=-0.020833)
    assert_values(found, entropy_bits=1.526235)


def test_a_negative_distance_is_kept():
    assert_values(estimates(counted((1, 1)), counted((1, 1)), options=2), MODEL, distance=-1)


def test_people_are_scored_on_the_models_items_only():
    found = estimates(counted((3, 0), (1, 1)), counted((1, 0)), options=2)["human_agreement", MODEL]

    assert (found.value, found.n) == (1, 1)


@pytest.mark.parametrize("votes", [(1, 1, 2, 2), (2, 2, 1, 1), (2, 1, 1, 2)])
@pytest.mark.parametrize("choice", [1, 2])
def test_a_tie_favours_neither_option_in_any_row_order(votes, choice):
    assert_values(estimates(rated(votes), rated((choice,)), options=2), MODEL, agreement=0.5, human_agreement=0)


def leave_one_out_scores(answers, samples):
    human, model = [], []
    for position, left_out in enumerate(answers):
        rest = Counter(np.delete(answers, position))
        modes = {option for option, count in rest.items() if count == max(rest.values())}
        human.append((left_out in modes) / len(modes))
        model.extend((sample in modes) / len(modes) for sample in samples)
    return fmean(human), fmean(model)


@pytest.mark.parametrize("options", [2, 3, 6])
def test_agreement_matches_leaving_out_each_answer_in_turn(options):
    rng = np.random.default_rng(options)
    people = random_answers(rng, items=100, per_item=(2, 7), options=options)
    model = random_answers(rng, items=100, per_item=(1, 4), options=options)
    scores = [leave_one_out_scores(people.option[people.item == i], model.option[model.item == i]) for i in range(100)]
    human_agreement, agreement = np.mean(scores, axis=0)

    found = estimates(people, model, options=options)

    assert_values(found, MODEL, within=1e-11, agreement=agreement, human_agreement=human_agreement)
