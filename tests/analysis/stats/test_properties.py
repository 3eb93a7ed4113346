import math
import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.stats import Answers
from tests.analysis.stats.helpers import assert_same, estimates, random_answers, select

repeatable = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@st.composite
def studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    items, options = draw(st.sampled_from([1, 4, 12, 30, 90])), draw(st.integers(1, 5))
    used = draw(st.integers(1, options))
    raters = draw(st.sampled_from([4, 15]))
    people = random_answers(rng, items=items, per_item=(0, draw(st.integers(0, 4))), options=used, raters=raters)
    model = random_answers(rng, items=items, per_item=(0, draw(st.integers(0, 4))), options=options)
    return people, model, rng.integers(items, size=items), options


def everything(people, model, scenarios, options):
    return estimates(people, model, scenarios=scenarios, options=options, scale=True, alt_test_epsilon=0.1)


@repeatable
@given(studies(), st.integers(0, 2**32))
def test_row_order_and_the_names_of_raters_and_items_change_nothing(study, seed):
    people, model, scenarios, options = study
    rng = np.random.default_rng(seed)
    new_item, new_rater = rng.permutation(len(scenarios)), rng.permutation(15) * 1000 - 7

    def disguised(answers):
        rater = None if answers.rater is None else new_rater[answers.rater]
        return select(Answers(new_item[answers.item], answers.option, rater), rng.permutation(len(answers.item)))

    found = everything(disguised(people), disguised(model), scenarios[np.argsort(new_item)], options)

    assert_same(found, everything(*study))


@repeatable
@given(studies())
def test_every_number_is_plain_and_every_gap_has_a_reason(study):
    with warnings.catch_warnings(action="error"):
        found = everything(*study)

    for estimate in found.values():
        for number in (estimate.value, estimate.low, estimate.high, estimate.p):
            assert number is None or (type(number) is float and math.isfinite(number) and repr(number) != "-0.0")
        assert estimate.note if estimate.low is None else estimate.low <= estimate.high
