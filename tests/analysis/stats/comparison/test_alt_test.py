import numpy as np
import pytest
from scipy.stats import false_discovery_control, ttest_1samp

from analysis.stats import Answers, Estimate
from tests.analysis.stats.helpers import MODEL, assert_values, estimates, random_answers, rated


def test_a_model_that_ties_with_everyone_passes_only_with_a_head_start():
    people, model = rated(*[(1, 1, 1)] * 30), rated(*[(1,)] * 30)

    with_head_start = estimates(people, model, options=2, alt_test_epsilon=0.2)
    without = estimates(people, model, options=2, alt_test_epsilon=0)

    note = "ε = 0.2; raters tested: 3. The model passes at 0.5 or more."
    assert with_head_start["alt_test_winning_rate", MODEL] == Estimate(1, n=30, note=note)
    assert_values(without, MODEL, alt_test_winning_rate=0, alt_test_advantage=1)


@pytest.mark.parametrize(("samples", "advantage"), [((2, 1), 1), ((2, 2, 1), 0)])
def test_the_models_answer_is_its_mode_with_ties_to_the_first_option(samples, advantage):
    found = estimates(rated(*[(1, 1)] * 30), rated(*[samples] * 30), options=2, alt_test_epsilon=0.1)

    assert_values(found, MODEL, alt_test_advantage=advantage)


def test_ties_are_exact_on_a_decimal_scale():
    people, model = rated(*[(3, 2)] * 30), rated(*[(1,)] * 30)

    found = estimates(people, model, options=3, scale_values=[0.1, 0.2, 0.3], alt_test_epsilon=0.1)

    assert_values(found, MODEL, alt_test_advantage=0.5)


def test_it_needs_a_rater_with_thirty_items():
    found = estimates(rated(*[(1, 1)] * 29), rated(*[(1,)] * 29), options=2, alt_test_epsilon=0.1)

    note = "No rater shares 30 items with the model and another person. Use agreement_gap instead."
    assert found["alt_test_winning_rate", MODEL] == Estimate(None, n=29, note=note)


def test_it_needs_to_know_the_raters():
    people = rated(*[(1, 1)] * 30)

    found = estimates(Answers(people.item, people.option), people, options=2, alt_test_epsilon=0.1)

    assert found["alt_test_advantage", MODEL] == Estimate(None, n=30, note="It is not known who gave which answer.")


def leads_of(rater, people, model, loss):
    for item, own in zip(people.item[people.rater == rater], people.option[people.rater == rater], strict=True):
        rest = people.option[(people.item == item) & (people.rater != rater)]
        if len(rest):
            yield np.sign(loss(model.option[item], rest).sum() - loss(own, rest).sum())


@pytest.mark.parametrize(("scale", "loss"), [(False, np.not_equal), (True, lambda a, b: (a - b) ** 2)])
def test_it_matches_a_t_test_per_rater(scale, loss):
    rng = np.random.default_rng(5)
    people = random_answers(rng, items=130, per_item=(1, 5), options=4, raters=12)
    model = random_answers(rng, items=130, per_item=(1, 1), options=4)
    leads = [np.array(list(leads_of(rater, people, model, loss))) for rater in range(12)]
    tested = [lead for lead in leads if len(lead) >= 30]
    p_values = [ttest_1samp(lead, 0.3, alternative="less").pvalue for lead in tested]
    winning_rate = np.mean(false_discovery_control(p_values, method="by") <= 0.05)
    assert 0 < len(tested) < 12
    assert 0 < winning_rate < 1

    found = estimates(people, model, options=4, scale=scale, alt_test_epsilon=0.3)

    advantage = np.mean([np.mean(lead <= 0) for lead in tested])
    assert_values(found, MODEL, alt_test_winning_rate=winning_rate, alt_test_advantage=advantage)
