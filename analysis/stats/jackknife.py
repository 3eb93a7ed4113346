"""The variance that raters add: one person's habits link answers that the bootstrap takes as independent."""

import numpy as np

from .answers import Answers, Integers, Tally
from .arrays import Floats, Mask, chunks, membership, row_dots, take_rows
from .statistic import Statistic


class RaterJackknife:
    """R = max(0, Σ_raters [(Σ δ)² − Σ_scenarios (Σ δ)²]), with δ = θ(without one human answer) − θ.

    δ depends only on the answer's item and option, so it is worked out once for each such cell.
    """

    def __init__(self, tally: Tally, answers: Answers, rater: Integers, *, is_compared: bool = False) -> None:
        """`is_compared` marks a cohort of people that stands where a model would."""
        option_count = tally.people.shape[1]
        self._side = -1 if is_compared else 0
        self._rater, self._item = rater.astype(np.intp), answers.item
        cells, cell = np.unique(answers.item * option_count + answers.option, return_inverse=True)
        self._cell_item, self._cell_option = np.divmod(cells, option_count)
        rater_and_scenario = self._rater * tally.scenario_count + tally.scenario_of_item[answers.item]
        visits, visit = np.unique(rater_and_scenario, return_inverse=True)
        self._by_rater = membership(self._rater, cell, (self._rater.max(initial=-1) + 1, len(cells)))
        self._by_rater_and_scenario = membership(visit, cell, (len(visits), len(cells)))

    def raters_among(self, items: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self._rater[items[self._item]])))

    def variances(self, statistic: Statistic, observed: Floats) -> list[Floats]:
        """R for each metric of a statistic of people's answers, whose summed terms are `observed`."""
        values = [metric.evaluate(observed) for metric in statistic.metrics]
        parts = []
        for cells in chunks(len(self._cell_item), statistic.width):
            totals = observed + self._change_in_terms(statistic, cells)
            parts.append(np.hstack([metric.evaluate(totals) for metric in statistic.metrics]))
        variances = self._variance(np.vstack(parts) - np.hstack(values))
        return np.split(variances, np.cumsum([value.size for value in values[:-1]], dtype=np.intp))

    def _change_in_terms(self, statistic: Statistic, cells: slice) -> Floats:
        tables = [take_rows(table, self._cell_item[cells]) for table in statistic.tables]
        before = statistic.terms(*tables)
        tables[self._side][np.arange(len(before)), self._cell_option[cells]] -= 1
        return statistic.terms(*tables) - before

    def _variance(self, shifts: Floats) -> Floats:
        # A metric that hangs on one answer is undefined in a third of the replicates, and gets no interval anyway.
        shifts[np.isnan(shifts)] = 0
        whole, within_scenarios = (self._by_rater @ shifts).T, (self._by_rater_and_scenario @ shifts).T
        return np.maximum(0, row_dots(whole, whole) - row_dots(within_scenarios, within_scenarios))
