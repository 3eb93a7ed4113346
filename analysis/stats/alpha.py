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

from .arrays import Floats, ratio, row_dots, row_sums, side_by_side
from .counts import has_answers, mismatches, squared_gaps, summed_differences
from .results import HUMAN
from .statistic import Metric, Statistic

Level = Literal["nominal", "ordinal", "interval"]

NO_PAIRS = "No item has answers from two or more people."
NO_VARIATION = "All the answers compared are the same, so agreement cannot be told from chance."

# The package builds items × options × options arrays.
MAX_LIBRARY_ENTRIES = 2_000_000


def alpha_nominal(people: Floats) -> Statistic:
    """D_cd = [c ≠ d]."""
    option_count = people.shape[1]
    return _with_fixed_differences("nominal", people, np.arange(float(option_count)), mismatches(option_count))


def alpha_interval(people: Floats, values: Floats) -> Statistic:
    """D_cd = (v_c − v_d)², for option values v."""
    return _with_fixed_differences("interval", people, values, squared_gaps(values))


def alpha_ordinal(people: Floats) -> Statistic:
    """D_cd = (r_c − r_d)², for mid-ranks r_c = Σ_{e ≤ c} t_e − t_c/2 in the declared order."""
    option_count = people.shape[1]
    # Ranks move in each resample, so every pair of options needs a term; pairs that never meet are left out.
    lower, upper = np.nonzero(np.triu(people.T @ people, k=1))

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


def _with_fixed_differences(level: Level, people: Floats, values: Floats, differences: Floats) -> Statistic:
    def terms(counts: Floats) -> Floats:
        observed = ratio(summed_differences(counts, differences), row_sums(counts) - 1)
        return side_by_side(observed, counts, only=has_answers(counts, 2))

    def formula(totals: Floats) -> Floats:
        observed, counts = totals[:, 0], totals[:, 1:]
        return 1 - ratio((row_sums(counts) - 1) * observed, summed_differences(counts, differences))

    return _alpha(level, people, values, terms, formula)


def _alpha(
    level: Level,
    people: Floats,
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
        library_value=_library_alpha(level, people[items], values),
    )
    return Statistic(source=HUMAN, people=people, terms=terms, metrics=(metric,), items=items, why_no_items=NO_PAIRS)


def _library_alpha(level: Level, counts: Floats, values: Floats) -> float | None:
    used = counts.any(axis=0)
    if len(set(values[used])) < 2 or len(counts) * used.sum() ** 2 > MAX_LIBRARY_ENTRIES:
        return None
    return float(
        krippendorff.alpha(value_counts=counts[:, used], value_domain=values[used], level_of_measurement=level)
    )
