"""How much a model's answers tell about people's, once its habits are corrected. It works at one sample an item."""

import numpy as np

from .arrays import Floats, Indices, ratio, row_dots, side_by_side
from .counts import has_answers, shares
from .statistic import Metric, Statistic

FOLDS = 5
FOLD_SEED = 0


def calibration(source: str, people: Floats, model: Floats, scenario_of_item: Indices) -> Statistic:
    """calibration_skill = 1 − Σ Brier(z_i) / Σ Brier(b), over the items that both answered.

    z_i predicts people's answers from the model's, and b from people's overall shares; both are learnt
    on the other four of five folds of scenarios. The interval resamples the held-out scores without
    learning again, so it is rough. Undefined below five scenarios, or when people use one option.
    """
    items = has_answers(people) & has_answers(model)
    scenarios, scenario = np.unique(scenario_of_item[items], return_inverse=True)
    forecasts = np.zeros((len(people), 2 * people.shape[1]))
    if len(scenarios) >= FOLDS:
        fold = _folds(side_by_side(people[items], model[items]), scenario)
        forecasts[items] = _held_out_forecasts(shares(people[items]), shares(model[items]), fold)
    metric = Metric(
        name="calibration_skill",
        formula=lambda totals: 1 - ratio(totals[:, 0], totals[:, 1]),
        bounds=(-np.inf, 1),
        why_undefined="People always gave the same answer, so there is nothing to predict.",
    )
    return Statistic(
        source=source,
        people=people,
        model=side_by_side(has_answers(model), forecasts),
        terms=_terms,
        metrics=(metric,),
        items=items & (len(scenarios) >= FOLDS),
        why_no_items=f"Calibration needs {FOLDS} scenarios that both people and the model answered.",
    )


def _folds(counts: Floats, scenario: Indices) -> Indices:
    """Each item's fold. Scenarios are lined up by their answers before the shuffle, so that names change nothing."""
    rng = np.random.default_rng(FOLD_SEED)
    item_hash = counts.astype(np.uint64) @ rng.integers(2**63, size=counts.shape[1], dtype=np.uint64)
    scenario_hash = np.zeros(scenario.max() + 1, dtype=np.uint64)
    # Not linear, or scenarios that share out the same answers differently among their items would tie.
    np.add.at(scenario_hash, scenario, item_hash * (item_hash >> np.uint64(32)))
    fold = np.empty(len(scenario_hash), dtype=np.intp)
    fold[np.argsort(scenario_hash)] = rng.permutation(len(fold)) % FOLDS
    return fold[scenario]


def _held_out_forecasts(people: Floats, model: Floats, fold: Indices) -> Floats:
    """z_i = u_iᵀC beside b, where b = mean w_i and C is Σ u_i w_iᵀ plus b, with rows rescaled to sum to 1."""
    calibrated, baseline = np.empty_like(people), np.empty_like(people)
    for held_out in (fold == number for number in range(FOLDS)):
        base_rate = people[~held_out].mean(axis=0)
        calibrated[held_out] = model[held_out] @ shares(model[~held_out].T @ people[~held_out] + base_rate)
        baseline[held_out] = base_rate
    return side_by_side(calibrated, baseline)


def _terms(people: Floats, forecasts: Floats) -> Floats:
    answers = shares(people)
    calibrated, baseline = np.hsplit(forecasts[:, 1:], 2)
    scores = (1 - 2 * row_dots(z, answers) + row_dots(z, z) for z in (calibrated, baseline))
    return side_by_side(*scores, only=has_answers(people) & baseline.any(axis=1))
