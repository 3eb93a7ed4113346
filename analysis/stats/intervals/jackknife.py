"""The variance that raters add: one person's habits link answers that the bootstrap takes as independent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from analysis.stats.answers import Answers, Integers, Tally
from analysis.stats.arrays import Floats, Indices, Mask, chunks, membership, row_dots
from analysis.stats.intervals.few_raters import MANY_RATERS, RaterSpread, count_raters, totals_without
from analysis.stats.statistic import Statistic
from analysis.stats.tables import Table, dense_rows

TERMS_PER_OPTION = 2  # of the widest statistics


def change_in_terms(
    terms: Callable[..., Floats], tables: Sequence[Table], side: int, item: Indices, option: Indices
) -> Floats:
    """For each answer, what its item's terms gain when it is taken out of the table at `side`."""
    rows = [dense_rows(table, item) for table in tables]
    before = terms(*rows)
    rows[side][np.arange(len(item)), option] -= 1
    return terms(*rows) - before


@dataclass(frozen=True)
class Runs:
    """Sums a block's cells for each run of answers, such as one rater's."""

    summing: csr_array
    is_cut: bool  # the last run goes on in the next block

    @classmethod
    def of(cls, run: Indices, answers: slice, cell: Indices) -> "Runs":
        own = run[answers] - run[answers.start]
        is_cut = answers.stop < len(run) and run[answers.stop] == run[answers.stop - 1]
        return cls(membership(own, cell, (own[-1] + 1, cell.max() + 1)), bool(is_cut))


@dataclass(frozen=True)
class Block:
    """Some answers in a row. Those with the same item and option shift a figure alike, and make one cell."""

    item: Indices
    option: Indices
    by_rater: Runs
    by_visit: Runs  # a rater's answers within one scenario


class RunningSums:
    """Takes blocks in order, and gives the sums of the runs that end in each."""

    def __init__(self) -> None:
        self._begun: Floats | float = 0

    def __call__(self, runs: Runs, by_cell: Floats) -> Floats:
        sums: Floats = runs.summing @ by_cell
        sums[0] += self._begun
        self._begun = sums[-1].copy() if runs.is_cut else 0
        return sums[:-1] if runs.is_cut else sums


class RaterJackknife:
    """Leaves out each human answer in turn and, where raters are few, each whole rater."""

    def __init__(self, tally: Tally, answers: Answers, rater: Integers, *, is_compared: bool = False) -> None:
        """`is_compared` marks a cohort of people that stands where a model would."""
        self._side = -1 if is_compared else 0
        self._item = answers.item.astype(np.intp)
        self._rater = np.unique(rater, return_inverse=True)[1]
        self._part_of_item = 1 / np.bincount(self._item)[self._item]
        self._blocks = list(self._in_blocks(tally, answers.option.astype(np.intp)))

    def raters_among(self, items: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self._rater[items[self._item]])))

    def variances(self, statistic: Statistic, observed: Floats) -> list[Floats]:
        """R for each metric of a statistic of people's answers, whose summed terms are `observed`."""
        return [spread.added for spread in self.spreads(statistic, observed)]

    def spreads(self, statistic: Statistic, observed: Floats) -> list[RaterSpread]:
        """One for each metric."""
        weights = statistic.items[self._item] * (1.0 if statistic.pooled else self._part_of_item)
        weight_of_rater = np.bincount(self._rater, weights).astype(np.float64)
        heads, raters = count_raters(weight_of_rater[:, None])
        by_metric = [metric.evaluate(observed) for metric in statistic.metrics]
        values = np.hstack(by_metric)

        def shifts(totals: Floats) -> Floats:
            return np.hstack([metric.evaluate(totals) for metric in statistic.metrics]) - values

        by_rater, by_visit, left_out, left_out_sum = np.zeros((4, values.size))
        rater_sums, visit_sums, rater_changes = RunningSums(), RunningSums(), RunningSums()
        for block in self._blocks:
            change = change_in_terms(statistic.terms, statistic.tables, self._side, block.item, block.option)
            delta = np.ascontiguousarray(shifts(observed + change))
            # A metric that hangs on one answer is undefined in a third of the replicates, and gets no interval anyway.
            delta[np.isnan(delta)] = 0
            by_rater += _squares(rater_sums(block.by_rater, delta))
            by_visit += _squares(visit_sums(block.by_visit, delta))
            if raters[0] < MANY_RATERS and len(whole := rater_changes(block.by_rater, change)):
                without_rater = shifts(totals_without(observed, whole))
                left_out += _squares(without_rater)
                left_out_sum += without_rater.sum(axis=0)
        left_out = np.maximum(0, left_out - left_out_sum**2 / max(1, len(weight_of_rater)))
        table = np.array(np.broadcast_arrays(heads, raters, by_rater, by_visit, left_out))
        return [RaterSpread(*part) for part in np.hsplit(table, np.cumsum([one.size for one in by_metric])[:-1])]

    def _in_blocks(self, tally: Tally, option: Indices) -> Iterator[Block]:
        """By rater and scenario, and few enough at a time that a table of their terms stays small."""
        option_count = tally.people.shape[1]
        rater_and_scenario = self._rater * tally.scenario_count + tally.scenario_of_item[self._item]
        order = np.argsort(rater_and_scenario, kind="stable")
        rater, visit = self._rater[order], np.unique(rater_and_scenario[order], return_inverse=True)[1]
        item_and_option = (self._item * option_count + option)[order]
        for answers in chunks(len(order), TERMS_PER_OPTION * option_count):
            cells, cell = np.unique(item_and_option[answers], return_inverse=True)
            yield Block(*np.divmod(cells, option_count), Runs.of(rater, answers, cell), Runs.of(visit, answers, cell))


def _squares(table: Floats) -> Floats:
    """The sum of squares of each column."""
    return row_dots(table.T, table.T)
