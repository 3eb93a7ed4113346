"""Krippendorff's α = 1 − (t − 1) Σ o_cd D_cd / Σ t_c t_d D_cd, on the items with two or more answers.

o_cd = Σ_i h_ic (h_id − [c = d]) / (n_i − 1) counts pairs of answers, t_c counts answers and t = Σ t_c.
α is undefined with no such item, or when they hold only one option.

The reported value comes from the `krippendorff` package. The sums here give the same value, and
serve the thousands of resamples and the tables that are too large for the package.
"""

from collections.abc import Callable
from typing import Literal

import krippendorff
import numpy as np

from analysis.stats.arrays import Floats, ratio, row_dots, row_sums, side_by_side
from analysis.stats.counts import MOST_PAIRED_OPTIONS, difference_summer, has_answers
from analysis.stats.results import HUMAN
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table, dense

Level = Literal["nominal", "ordinal", "interval"]

NO_PAIRS = "No item has answers from two or more people."
NO_VARIATION = "All the answers compared are the same, so agreement cannot be told from chance."

# The package builds items × options × options arrays.
MAX_LIBRARY_ENTRIES = 2_000_000


def alpha_nominal(people: Table) -> Statistic:
    """Alpha with all disagreements equal: D_cd = [c ≠ d]."""
    return _with_fixed_differences("nominal", people, np.arange(float(people.shape[1])))


def alpha_interval(people: Table, values: Floats) -> Statistic:
    """Alpha on the options' values v: D_cd = (v_c − v_d)²."""
    return _with_fixed_differences("interval", people, values)


def alpha_ordinal(people: Table) -> Statistic:
    """Alpha on ranks: D_cd = (r_c − r_d)², for mid-ranks r_c = Σ_{e ≤ c} t_e − t_c/2 in the declared order.

    With many options in use, the resamples keep the ranks of the data. The estimate is the same.
    """
    option_count, totals = people.shape[1], _paired_totals(people)
    used = np.flatnonzero(totals)
    if len(used) > MOST_PAIRED_OPTIONS:
        return _with_fixed_differences("ordinal", people, totals.cumsum() - totals / 2)
    # Ranks move in each resample, so every pair of options needs a term; pairs that never meet are left out.
    meetings = dense(people[:, used].T @ people[:, used])
    lower, upper = used[np.array(np.nonzero(np.triu(meetings, k=1)))]

    def terms(counts: Floats) -> Floats:
        pairs = ratio(counts[:, lower] * counts[:, upper], row_sums(counts)[:, None] - 1)
        return side_by_side(counts, pairs, only=has_answers(counts, 2))

    def formula(totals: Floats) -> Floats:
        counts, pairs = totals[:, :option_count], totals[:, option_count:]
        total = row_sums(counts)
        ranks = counts.cumsum(axis=1) - (counts + total[:, None]) / 2  # centred on their mean
        observed = 2 * row_dots(pairs, np.square(ranks[:, lower] - ranks[:, upper]))
        expected = 2 * total * row_dots(counts, np.square(ranks))
        return 1 - ratio((total - 1) * observed, expected)

    return _alpha("ordinal", people, np.arange(float(option_count)), terms, formula)


def _paired_totals(people: Table) -> Floats:
    """t_c: how often each option was chosen, on the items with two or more answers."""
    totals: Floats = has_answers(people, 2).astype(np.float64) @ people
    return totals


def _with_fixed_differences(level: Level, people: Table, values: Floats) -> Statistic:
    summed_differences = difference_summer(len(values), None if level == "nominal" else values)

    def terms(counts: Floats) -> Floats:
        observed = ratio(summed_differences(counts), row_sums(counts) - 1)
        return side_by_side(observed, counts, only=has_answers(counts, 2))

    def formula(totals: Floats) -> Floats:
        observed, counts = totals[:, 0], totals[:, 1:]
        return 1 - ratio((row_sums(counts) - 1) * observed, summed_differences(counts))

    return _alpha(level, people, values, terms, formula)


def _alpha(
    level: Level,
    people: Table,
    values: Floats,
    terms: Callable[[Floats], Floats],
    formula: Callable[[Floats], Floats],
) -> Statistic:
    items = has_answers(people, 2)
    metric = Metric(
        name=f"alpha_{level}",
        formula=formula,
        bounds=(-1, 1),
        why_undefined=NO_VARIATION,
        library_value=_library_alpha(level, people, values),
    )
    return Statistic(source=HUMAN, people=people, terms=terms, metrics=(metric,), items=items, why_no_items=NO_PAIRS)


def _library_alpha(level: Level, people: Table, values: Floats) -> float | None:
    """Alpha by the `krippendorff` package; None where it is undefined or the table is too large."""
    items, used = np.flatnonzero(has_answers(people, 2)), np.flatnonzero(_paired_totals(people))
    if len(set(values[used])) < 2 or len(items) * len(used) ** 2 > MAX_LIBRARY_ENTRIES:
        return None
    counts = dense(people[items][:, used])
    return float(krippendorff.alpha(value_counts=counts, value_domain=values[used], level_of_measurement=level))
