"""The alternative annotator test (Calderon, Reichart and Dror, 2025): could the model stand in for a rater?"""

import numpy as np
from scipy.special import stdtr

from analysis.stats.answers import Answers, Tally
from analysis.stats.arrays import Floats, Indices, chunks, ratio, row_dots
from analysis.stats.comparison.consensus import comparable
from analysis.stats.multiplicity import benjamini_yekutieli
from analysis.stats.results import Estimate, Figure, tidy
from analysis.stats.tables import Table, dense_rows

MIN_ITEMS_PER_RATER = 30
FALSE_DISCOVERY_RATE = 0.05


def alt_test_figures(source: str, tally: Tally, values: Floats | None, epsilon: float) -> list[Figure]:
    """The share of tested raters whom the model beats, given a head start ε, and its mean share of items won or tied.

    Raters with 30 or more comparable items are tested; both figures are undefined with none. Neither has an interval.
    """
    winning_rate, advantage = _estimates(tally.human_answers, tally.people, tally.models[source], values, epsilon)
    return [
        Figure("alt_test_winning_rate", source, None, winning_rate),
        Figure("alt_test_advantage", source, None, advantage),
    ]


def _estimates(
    answers: Answers, people: Table, model: Table, values: Floats | None, epsilon: float
) -> tuple[Estimate, Estimate]:
    items = comparable(people, model)
    n = int(items.sum())
    if n == 0:
        return _undefined(n, "No item has both a model answer and answers from two or more people.")
    if answers.rater is None:
        return _undefined(n, "It is not known who gave which answer.")
    kept = items[answers.item]
    rater = answers.rater[kept]
    tested = np.bincount(rater) >= MIN_ITEMS_PER_RATER
    if not tested.any():
        reason = f"No rater shares {MIN_ITEMS_PER_RATER} items with the model and another person."
        return _undefined(n, f"{reason} Use agreement_gap instead.")

    item, option = answers.item[kept].astype(np.intp), answers.option[kept].astype(np.intp)
    lead = np.empty(len(item))
    for rows in chunks(len(item), people.shape[1]):
        lead[rows] = _rater_lead(option[rows], dense_rows(people, item[rows]), dense_rows(model, item[rows]), values)

    def count_by_rater(outcome: int) -> Floats:
        return np.bincount(rater, lead == outcome)[tested].astype(np.float64)

    wins, ties, losses = count_by_rater(1), count_by_rater(0), count_by_rater(-1)
    p_values = _p_values(wins, ties, losses, epsilon)
    beaten = np.array(benjamini_yekutieli(p_values.tolist())) <= FALSE_DISCOVERY_RATE
    advantage = (ties + losses) / (wins + ties + losses)
    setting = f"ε = {epsilon:g}; raters tested: {tested.sum():,}."
    return (
        Estimate(tidy(beaten.mean()), n=n, note=f"{setting} The model passes at 0.5 or more."),
        Estimate(tidy(advantage.mean()), n=n, note=f"{setting} Ties count for the model, so 0.5 is not parity."),
    )


def _undefined(n: int, reason: str) -> tuple[Estimate, Estimate]:
    return Estimate(None, n=n, note=reason), Estimate(None, n=n, note=reason)


def _rater_lead(option: Indices, people: Floats, model: Floats, values: Floats | None) -> Floats:
    """Per answer: +1 if it is closer to the other people's than the model's mode is, −1 if further, 0 if tied.

    The tables have a row for each answer, with its item's counts.
    """
    others = people.copy()
    others[np.arange(len(option)), option] -= 1

    def loss(chosen: Indices) -> Floats:
        if values is None:
            return row_dots(others, (np.arange(others.shape[1]) != chosen[:, None]).astype(np.float64))
        return row_dots(others, np.square(values - values[chosen, None]))

    rater_loss, model_loss = loss(option), loss(model.argmax(axis=1))
    # Scale values such as 0.1 are inexact in binary, and a tie must stay a tie.
    is_tie = np.isclose(rater_loss, model_loss, rtol=1e-10, atol=0)
    return np.where(is_tie, 0.0, np.sign(model_loss - rater_loss))


def _p_values(wins: Floats, ties: Floats, losses: Floats, epsilon: float) -> Floats:
    """Per rater, the one-sided t-test that their mean lead is below ε."""
    items = wins + ties + losses
    mean = (wins - losses) / items
    variance = (wins + losses - items * mean**2) / (items - 1)
    t = ratio(mean - epsilon, np.sqrt(variance / items))
    return np.where(variance == 0, mean >= epsilon, stdtr(items - 1, t))
