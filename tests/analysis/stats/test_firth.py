from math import log

import pytest

from analysis.stats import firth, firth_logistic


def test_separated_outcomes_give_a_finite_fit():
    fit = firth_logistic([0] * 5 + [1] * 5, [0] * 5 + [1] * 5)

    assert (fit.intercept, fit.slope) == pytest.approx((-2.397895, 4.795791), abs=1e-6)


def test_two_groups_give_the_log_odds_with_a_half_added_to_each_count():
    fit = firth_logistic([0] * 4 + [1] * 6, [1, 0, 0, 0] + [1] * 4 + [0] * 2)

    assert (fit.intercept, fit.intercept + fit.slope) == pytest.approx((log(1.5 / 3.5), log(4.5 / 2.5)))


@pytest.mark.parametrize(("predictor", "outcome"), [([], []), ([2, 2, 2], [0, 1, 1])])
def test_a_predictor_that_never_varies_has_no_fit(predictor, outcome):
    assert firth_logistic(predictor, outcome) is None


def test_a_fit_that_does_not_settle_is_undefined(monkeypatch):
    monkeypatch.setattr(firth, "MAX_STEPS", 2)

    assert firth_logistic([0] * 5 + [1] * 5, [0] * 5 + [1] * 5) is None


@pytest.mark.parametrize(("predictor", "outcome"), [([0, 1], [0]), ([0, 1], [0, 2]), ([0, float("nan")], [0, 1])])
def test_it_refuses_malformed_rows(predictor, outcome):
    with pytest.raises(ValueError, match="every row needs"):
        firth_logistic(predictor, outcome)
