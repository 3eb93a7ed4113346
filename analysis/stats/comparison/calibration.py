"""How much a model's answers tell about people's, once its habits are corrected. It works at one sample an item."""

import numpy as np

from analysis.stats.arrays import Floats, Indices, chunks, membership, ratio, row_dots, row_sums, side_by_side
from analysis.stats.counts import has_answers, shares
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table, column_sums, dense_rows, joined, row_shares, stacked, stored_like

FOLDS = 5
FOLD_SEED = 0
NO_FOLD = -1


def calibration(source: str, people: Table, model: Table, scenario_of_item: Indices) -> Statistic:
    """calibration_skill = 1 − Σ Brier(z_i) / Σ Brier(b), over the items that both answered.

    z_i predicts people's answers from the model's, and b from people's overall shares; both are learnt
    on the other four of five folds of scenarios. The interval resamples the held-out scores without
    learning again, so it is rough. Undefined below five scenarios, or when people use one option.
    """
    items = has_answers(people) & has_answers(model)
    scenarios, scenario = np.unique(scenario_of_item[items], return_inverse=True)
    fold = np.full(len(items), NO_FOLD)
    if len(scenarios) >= FOLDS:
        fold[items] = _folds(joined(people, model)[np.flatnonzero(items)], scenario)
    metric = Metric(
        name="calibration_skill",
        formula=lambda totals: 1 - ratio(totals[:, 0], totals[:, 1]),
        bounds=(-np.inf, 1),
        why_undefined="People always gave the same answer, so there is nothing to predict.",
    )
    return Statistic(
        source=source,
        people=people,
        model=joined(has_answers(model), _held_out_forecasts(row_shares(people), row_shares(model), fold)),
        terms=_terms,
        metrics=(metric,),
        items=items & (len(scenarios) >= FOLDS),
        why_no_items=f"Calibration needs {FOLDS} scenarios that both people and the model answered.",
    )


def _folds(counts: Table, scenario: Indices) -> Indices:
    """Each item's fold. Scenarios are lined up by their answers before the shuffle, so that names change nothing."""
    rng = np.random.default_rng(FOLD_SEED)
    item_hash = counts.astype(np.uint64) @ rng.integers(2**63, size=counts.shape[1], dtype=np.uint64)
    scenario_hash = np.zeros(scenario.max() + 1, dtype=np.uint64)
    # Not linear, or scenarios that share out the same answers differently among their items would tie.
    np.add.at(scenario_hash, scenario, item_hash * (item_hash >> np.uint64(32)))
    fold = np.empty(len(scenario_hash), dtype=np.intp)
    fold[np.argsort(scenario_hash)] = rng.permutation(len(fold)) % FOLDS
    return fold[scenario]


def _held_out_forecasts(people: Table, model: Table, fold: Indices) -> Table:
    """Two forecasts of people's shares w_i on each item, learnt from the other folds and the model's shares u_i.

    They are z_i = u_iᵀC and b = mean w_i, where C is Σ u_i w_iᵀ plus b, with rows rescaled to sum to 1.
    Each is kept as far as its Brier score needs: its squared length, and its entries for the options that people chose.
    """
    option_count = people.shape[1]
    parts = [stored_like(people, np.zeros((0, 2 + 2 * option_count)))]
    rows_of_parts = [np.zeros(0, dtype=np.intp)]
    for number in range(fold.max(initial=NO_FOLD) + 1):
        learnt, held_out = np.flatnonzero((fold != number) & (fold != NO_FOLD)), np.flatnonzero(fold == number)
        answers = people[learnt]
        base_rate, together = column_sums(answers) / len(learnt), model[learnt].T @ answers
        sizes = row_sums(together) + 1
        for part in chunks(len(held_out), option_count):
            rows = held_out[part]
            weights, is_chosen = dense_rows(model, rows) / sizes, dense_rows(people, rows) > 0
            calibrated = weights @ together + np.outer(row_sums(weights), base_rate)
            baseline = np.broadcast_to(base_rate, calibrated.shape)
            kept = []
            for forecast in (calibrated, baseline):
                kept += [row_dots(forecast, forecast), forecast * is_chosen]
            parts.append(stored_like(people, side_by_side(*kept)))
            rows_of_parts.append(rows)
    row = np.concatenate(rows_of_parts)
    forecasts: Table = membership(row, np.arange(len(row)), (len(fold), len(row))) @ stacked(parts)
    return forecasts


def _terms(people: Floats, forecasts: Floats) -> Floats:
    answers = shares(people)
    calibrated, baseline = np.hsplit(forecasts[:, 1:], 2)

    def brier_score(forecast: Floats) -> Floats:
        return 1 - 2 * row_dots(forecast[:, 1:], answers) + forecast[:, 0]

    counted = has_answers(people) & (baseline[:, 0] > 0)
    return side_by_side(brier_score(calibrated), brier_score(baseline), only=counted)
