"""The way into the engine for `Statistic`s of one variable's count tables, which may be large and sparse."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from analysis.stats.answers import Answers, Tally
from analysis.stats.arrays import Floats, Indices, chunks, membership
from analysis.stats.counts import has_answers
from analysis.stats.intervals.bootstrap import Bootstrap, Totals, replicates_for
from analysis.stats.intervals.draws import draw_figures
from analysis.stats.intervals.jackknife import RaterGroups, Removals, rating_weights
from analysis.stats.results import HUMAN, Estimate, Figure
from analysis.stats.statistic import Metric, Statistic
from analysis.stats.tables import Table, dense_rows

MOST_TERMS_AT_ONCE = 2_500
SPARSE_FROM_OPTIONS = 40  # with this many, most of a scenario's terms are 0
TERMS_PER_OPTION = 2  # of the widest statistics


def estimate_figures(statistics: Sequence[Statistic], tally: Tally, seed: int) -> Iterator[Figure]:
    """A figure for each metric, or for each of its options, in the order given."""
    bootstrap = Bootstrap(tally.scenario_count, replicates_for(tally.option_count), seed)
    raters = {source: _Raters(tally, answers, side=-1) for source, answers in tally.cohort_answers.items()}
    if tally.human_answers.rater is not None:
        raters[HUMAN] = _Raters(tally, tally.human_answers, side=0)
    for batch in _batches(statistics):
        widths = [statistic.width for statistic in batch]
        totals = bootstrap.totals(np.arange(tally.scenario_count), widths, partial(_scenario_terms, batch, tally))
        for statistic, own_totals in zip(batch, totals, strict=True):
            for metric, estimates in _estimates(statistic, own_totals, tally, raters):
                for option, estimate in enumerate(estimates):
                    yield Figure(metric.name, statistic.source, option if metric.per_option else None, estimate)


def change_in_terms(
    terms: Callable[..., Floats], tables: Sequence[Table], side: int, item: Indices, option: Indices
) -> Floats:
    """For each answer, what its item's terms gain when it is taken out of the table at `side`."""
    rows = [dense_rows(table, item) for table in tables]
    before = terms(*rows)
    rows[side][np.arange(len(item)), option] -= 1
    return terms(*rows) - before


class _Raters:
    """One set of people's answers, arranged once for the jackknife of every statistic."""

    def __init__(self, tally: Tally, answers: Answers, side: int) -> None:
        """`side` is the place of their table in a statistic: last for a cohort that stands where a model would."""
        assert answers.rater is not None
        self._side = side
        self._item, self._option = answers.item.astype(np.intp), answers.option.astype(np.intp)
        self._groups = RaterGroups(
            answers.rater,
            tally.scenario_of_item[self._item],
            width=TERMS_PER_OPTION * tally.option_count,
            kind=self._item * tally.option_count + self._option,
        )
        each_item, each_answer = np.ones((len(tally.scenario_of_item), 1)), np.ones((len(self._item), 1))
        self._part_of_item = rating_weights(each_item, self._item, each_answer)

    def removals(self, statistic: Statistic) -> Removals:
        def changes(answers: Indices) -> list[Floats]:
            item, option = self._item[answers], self._option[answers]
            return [change_in_terms(statistic.terms, statistic.tables, self._side, item, option)]

        weights = statistic.items[self._item][:, None].astype(np.float64)
        if not statistic.pooled:
            weights *= self._part_of_item
        return Removals(self._groups, weights, changes)


def _batches(statistics: Sequence[Statistic]) -> Iterator[list[Statistic]]:
    """As many statistics at once as keep the replicates small."""
    batch: list[Statistic] = []
    width = 0
    for statistic in statistics:
        if batch and width + statistic.width > MOST_TERMS_AT_ONCE:
            yield batch
            batch, width = [], 0
        batch.append(statistic)
        width += statistic.width
    if batch:
        yield batch


def _scenario_terms(statistics: Sequence[Statistic], tally: Tally, scenarios: slice) -> Table:
    """The terms of some scenarios, with the statistics side by side. They are summed a few items at a time."""
    count, width = scenarios.stop - scenarios.start, sum(statistic.width for statistic in statistics)
    is_sparse = tally.option_count >= SPARSE_FROM_OPTIONS
    terms: Table = csr_array((count, width)) if is_sparse else np.zeros((count, width))
    start, stop = np.searchsorted(tally.scenario_of_item, [scenarios.start, scenarios.stop])
    for rows in chunks(stop - start, max(tally.option_count, width)):
        items = slice(start + rows.start, start + rows.stop)
        scenario = tally.scenario_of_item[items] - scenarios.start
        summing = membership(scenario, np.arange(len(scenario)), (count, len(scenario)))
        by_item = np.hstack([statistic.terms_of(items) for statistic in statistics])
        terms += summing @ (csr_array(by_item) if is_sparse else by_item)
    return terms


def _estimates(
    statistic: Statistic, totals: Totals, tally: Tally, raters: dict[str, _Raters]
) -> Iterator[tuple[Metric, list[Estimate]]]:
    """Each metric with its estimates: one, or one for each option."""
    reason = _why_no_data(statistic)
    if reason:
        for metric in statistic.metrics:
            yield metric, [Estimate(None, note=reason)] * (tally.option_count if metric.per_option else 1)
        return

    sides = [] if statistic.people is None else [HUMAN]
    if statistic.source in tally.cohort_answers:
        sides.append(statistic.source)
    people = [raters[side].removals(statistic) for side in sides if side in raters]
    # A comparison is only as sure as its thinner side: 450 human scenarios do not make up for a model's 6.
    scenarios = min(tally.scenarios_among(statistic.items & has_answers(table)) for table in statistic.tables)
    by_metric = draw_figures(statistic.formula, [totals], people, n=statistic.n, scenarios=scenarios)
    for metric in statistic.metrics:
        draws = by_metric[metric.name]
        if metric.library_value is not None and not np.isnan(draws.values[0]):
            draws = replace(draws, values=np.array([metric.library_value]))
        estimates = draws.estimates(
            metric.why_undefined,
            bounds=metric.bounds,
            is_tested=metric.tested_against_zero,
            caveat=statistic.caveat,
            has_unknown_raters=len(people) < len(sides),
        )
        yield metric, estimates


def _why_no_data(statistic: Statistic) -> str:
    if statistic.people is not None and not has_answers(statistic.people).any():
        return "No person has answered this question."
    if statistic.model is not None and not has_answers(statistic.model).any():
        return "The model has not answered this question."
    return "" if statistic.items.any() else statistic.why_no_items
