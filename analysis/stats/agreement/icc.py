"""The one-way, single-rater intraclass correlation, ICC(1,1)."""

import numpy as np

from analysis.stats.agreement.alpha import NO_PAIRS, NO_VARIATION
from analysis.stats.arrays import Floats, ratio, row_sums, side_by_side
from analysis.stats.counts import difference_summer, has_answers
from analysis.stats.results import HUMAN
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table


def intraclass_correlation(people: Table, values: Floats) -> Statistic:
    """icc = (MSB − MSW) / (MSB + (n₀ − 1) MSW), over the N items with two or more answers.

    With M answers in all, n₀ = (M − Σ n_i² / M) / (N − 1). Undefined when N < 2 or all answers are equal.
    """
    summed_gaps = difference_summer(len(values), values)

    def sum_of_squares(counts: Floats) -> Floats:
        # Made from pairs, as Σx² − (Σx)²/n would leave rounding dust where equal answers must give exactly 0.
        return ratio(summed_gaps(counts), 2 * row_sums(counts))

    def terms(counts: Floats) -> Floats:
        n = row_sums(counts)
        return side_by_side(np.ones_like(n), n * n, sum_of_squares(counts), counts, only=n >= 2)

    def formula(totals: Floats) -> Floats:
        items, squared_sizes, within = totals[:, :3].T
        counts = totals[:, 3:]
        answers = row_sums(counts)
        mean_between = ratio(sum_of_squares(counts) - within, items - 1)
        mean_within = ratio(within, answers - items)
        typical_size = ratio(answers - ratio(squared_sizes, answers), items - 1)
        return ratio(mean_between - mean_within, mean_between + (typical_size - 1) * mean_within)

    items = has_answers(people, 2)
    reason = "Only one item has answers from two or more people." if items.sum() == 1 else NO_VARIATION
    metric = Metric(name="icc", formula=formula, bounds=(-1, 1), why_undefined=reason)
    return Statistic(source=HUMAN, people=people, terms=terms, metrics=(metric,), items=items, why_no_items=NO_PAIRS)
