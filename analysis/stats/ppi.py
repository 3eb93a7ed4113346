"""Prediction-powered estimates: what people would say of every scenario, when they rated a few and a model all.

θ = mean_n(y − λf) + λ mean_U(f), for people's mean y on n scenarios and the model's mean f on those and U more.
People's answers cancel the model's bias, so a poor model costs precision and never validity. With λ held
fixed θ is made of sums, and gets the same interval as any other figure, the raters' variance included.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from .arrays import Floats, Indices, Mask, membership, ratio, side_by_side
from .counts import has_answers, shares
from .intervals import ROUNDING_DUST
from .statistic import Metric, Statistic

MIN_SCENARIOS_EACH = 2
UNLIKE_P = 0.01


def prediction_powered(
    source: str, people: Floats, model: Floats, scenario_of_item: Indices, values: Floats | None = None
) -> list[Statistic]:
    """ppi_share for each option and, given a scale's values, ppi_mean. Scenarios weigh equally.

    Undefined unless both answered two scenarios, and the model alone two more.
    """
    share = Metric(name="ppi_share", formula=_estimate, bounds=(0, 1), per_option=True)
    statistics = [_statistic(source, people, model, scenario_of_item, share, np.eye(people.shape[1]))]
    if values is not None:
        statistics.append(prediction_powered_mean(source, people, model, scenario_of_item, values))
    return statistics


def prediction_powered_mean(
    source: str, people: Floats, model: Floats, scenario_of_item: Indices, values: Floats
) -> Statistic:
    mean = Metric(name="ppi_mean", formula=_estimate, bounds=(values.min(), values.max()))
    return _statistic(source, people, model, scenario_of_item, mean, values[:, None])


def _statistic(
    source: str, people: Floats, model: Floats, scenario_of_item: Indices, metric: Metric, scores: Floats
) -> Statistic:
    """`scores` has a row per option, and a column for each quantity to estimate."""
    y, rated_items = _scenario_means(people, scores, scenario_of_item)
    f, predicted_items = _scenario_means(model, scores, scenario_of_item)
    both, model_only = (rated_items > 0) & (predicted_items > 0), (rated_items == 0) & (predicted_items > 0)
    is_defined = min(both.sum(), model_only.sum()) >= MIN_SCENARIOS_EACH
    weight = _model_weight(y[both], f[both], f[model_only]) if is_defined else 0
    by_scenario = side_by_side(
        both / np.maximum(rated_items, 1), model_only / np.maximum(predicted_items, 1), np.nan_to_num(weight * f)
    )
    by_item = by_scenario[scenario_of_item]
    by_item[:, 1] *= has_answers(model)

    def terms(counts: Floats, predictions: Floats) -> Floats:
        rated, unrated, predicted = predictions[:, 1] * has_answers(counts), predictions[:, 2], predictions[:, 3:]
        errors = np.nan_to_num(shares(counts) @ scores) - predicted
        return side_by_side(rated, rated[:, None] * errors, unrated, unrated[:, None] * predicted)

    def formula(totals: Floats) -> Floats:
        return metric.formula(totals).clip(*metric.bounds)

    return Statistic(
        source=source,
        people=people,
        # The first column marks the scenarios that the model answered, which is how an interval counts them.
        model=side_by_side(predicted_items[scenario_of_item] > 0, by_item),
        terms=terms,
        metrics=(replace(metric, formula=formula),),
        items=(both | model_only)[scenario_of_item] & is_defined,
        why_no_items=(
            f"It needs {MIN_SCENARIOS_EACH} scenarios that people and the model both answered, "
            f"and {MIN_SCENARIOS_EACH} that only the model did."
        ),
        caveat=_caveat(f, both, model_only) if is_defined else "",
    )


def _scenario_means(counts: Floats, scores: Floats, scenario_of_item: Indices) -> tuple[Floats, Floats]:
    """Each scenario's mean score over its answered items, and how many those are."""
    answered = np.flatnonzero(has_answers(counts))
    shape = (int(scenario_of_item.max(initial=-1)) + 1, len(answered))
    by_scenario = membership(scenario_of_item[answered], np.arange(len(answered)), shape)
    items = by_scenario @ np.ones(len(answered))
    return ratio(by_scenario @ (shares(counts[answered]) @ scores), items[:, None]), items


def _model_weight(people: Floats, model: Floats, model_elsewhere: Floats) -> Floats:
    """λ = cov_n(y, f) / ((1 + n/U) var_all(f)), clipped to [0, 1]; 0 for a constant f."""
    n = len(people)
    covariance = ((people - people.mean(axis=0)) * (model - model.mean(axis=0))).sum(axis=0) / (n - 1)
    variance = np.vstack([model, model_elsewhere]).var(axis=0, ddof=1)
    varying = np.where(variance > ROUNDING_DUST, variance, np.inf)
    weight: Floats = (covariance / ((1 + n / len(model_elsewhere)) * varying)).clip(0, 1)
    return weight


def _estimate(totals: Floats) -> Floats:
    errors, predictions = (ratio(half[:, 1:], half[:, :1]) for half in np.hsplit(totals, 2))
    return errors + predictions


def _caveat(model: Floats, both: Mask, model_only: Mask) -> str:
    caveat = (
        f"People answered {both.sum():,} of the model's {(both | model_only).sum():,} scenarios. "
        "The estimate holds only if those were chosen at random."
    )
    if _differ(model[both], model[model_only]):
        return f"{caveat} They seem not to have been: the model answers them differently from the rest."
    return caveat


def _differ(first: Floats, second: Floats) -> bool:
    """Whether any column's means differ, by pooled t-tests with Bonferroni's correction."""
    freedom = len(first) + len(second) - 2
    variance = (len(first) * first.var(axis=0) + len(second) * second.var(axis=0)) / freedom
    error = np.sqrt(variance * (1 / len(first) + 1 / len(second))) + ROUNDING_DUST
    t = np.abs(first.mean(axis=0) - second.mean(axis=0)) / error
    return bool(2 * stdtr(freedom, -t.max()) * len(t) <= UNLIKE_P)
