"""Cronbach's α: how far the questions of a scored scale move together over raters."""

import numpy as np
from scipy.special import stdtrit

from analysis.stats.arrays import Floats, ratio
from analysis.stats.intervals.few_raters import MIN_RATERS, Z_95
from analysis.stats.results import Estimate, tidy

DUST = 1e-9  # of the variance of raters' totals, beside that of the questions


def cronbach_alpha(values: Floats) -> Estimate:
    """α = k / (k − 1) × (1 − Σ var(question) / var(total)), from a raters × k table with no gaps.

    The interval is the jackknife's over raters on log(1 − α), which is nearly normal. Feldt's interval would assume
    normal answers, and those to a short scale are not.
    """
    raters = len(values)
    if raters < 3:
        return Estimate(None, n=raters, note="It needs three raters who answered every question of the scale.")
    columns = np.column_stack([values, values.sum(axis=1)])
    squares = np.square(columns - columns.mean(axis=0))
    summed = squares.sum(axis=0, keepdims=True)
    [alpha] = _alphas(summed).tolist()
    if np.isnan(alpha):
        return Estimate(None, n=raters, note="Every rater has the same score.")
    if raters < MIN_RATERS:
        return Estimate(tidy(alpha), n=raters, note=f"No interval: it needs {MIN_RATERS} raters.")
    shortfalls = 1 - _alphas(summed - squares * raters / (raters - 1))  # without each rater in turn
    if not (shortfalls > DUST).all():
        return Estimate(tidy(alpha), n=raters, note="No interval: the answers vary too little.")
    error = np.sqrt((raters - 1) * np.log(shortfalls).var())
    reach = np.exp(stdtrit(raters - 1, 0.975) * error)
    return Estimate(tidy(alpha), tidy(1 - (1 - alpha) * reach), tidy(1 - (1 - alpha) / reach), raters)


def rest_correlations(values: Floats) -> list[Estimate]:
    """Each question's correlation with the sum of the others. One below 0 may be one that should be reversed."""
    raters, estimates = len(values), []
    for own in values.T:
        rest = values.sum(axis=1) - own
        if raters < MIN_RATERS or min(np.ptp(own), np.ptp(rest)) < DUST:
            estimates.append(Estimate(None, n=raters, note=f"It needs {MIN_RATERS} raters, whose answers must vary."))
            continue
        correlation = np.corrcoef(own, rest)[0, 1]
        reach = np.tanh(Z_95 / np.sqrt(raters - 3))  # on Fisher's z, carried back by the rule for adding two tanh
        low, high = ((correlation + side) / (1 + correlation * side) for side in (-reach, reach))
        estimates.append(Estimate(tidy(correlation), tidy(low), tidy(high), raters))
    return estimates


def _alphas(summed_squares: Floats) -> Floats:
    """α from each row of sums of squares about the mean: one for each question, and then that of the totals."""
    of_questions, of_totals = summed_squares[:, :-1].sum(axis=1), summed_squares[:, -1]
    questions = summed_squares.shape[1] - 1
    varying = np.where(of_totals > DUST * np.maximum(of_questions, 1), of_totals, 0)
    alphas: Floats = questions / (questions - 1) * (1 - ratio(of_questions, varying))
    return alphas
