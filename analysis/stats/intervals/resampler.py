"""The same intervals as `estimation`, for figures that span variables, many at a time.

A figure is θ = f(Σ_i t(x_i)), where x_i sums the scores of a source's ratings on item i. Each column is one
figure, and one matrix product serves all of them. Here the jackknife leaves out a whole rating for an answer.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.stats.answers import Integers
from analysis.stats.arrays import Floats, Indices, Mask, chunks, distinct, membership, ratio, row_dots
from analysis.stats.intervals.bootstrap import REPLICATES, weight_blocks
from analysis.stats.intervals.estimation import Footing, with_intervals
from analysis.stats.intervals.few_raters import MANY_RATERS, MIN_RATERS, RaterSpread, count_raters, totals_without
from analysis.stats.results import Estimate

# Resamples are summed in single precision, which is nearly three times as fast and exact for counts.
SINGLE_PRECISION_DUST = 1e-5
FEWER_REPLICATES = 500  # for the thousands of exploratory figures, and where each replicate is a fit

Tables = Sequence[Floats]
# From each source's summed scores to rows × figures tables. The first counts what the figure rests on.
Terms = Callable[..., Tables]
# From the totals of those tables, which broadcast together, to figures by name; NaN where undefined.
Formula = Callable[..., Mapping[str, Floats]]


@dataclass(frozen=True)
class Scores:
    """One source's ratings as rows of one or more tables. Only people have a `rater`, unique across sources."""

    item: Integers
    tables: Tables
    rater: Integers | None = None

    def rows(self, kept: Mask) -> "Scores":
        rater = None if self.rater is None else self.rater[kept]
        return Scores(self.item[kept], [table[kept] for table in self.tables], rater)

    def columns(self, kept: Sequence[int]) -> "Scores":
        return replace(self, tables=[table.take(kept, axis=1) for table in self.tables])

    def on(self, items: Integers) -> list[Floats]:
        """The tables summed for each of `items`, which are in order and hold no repeats."""
        rows = np.flatnonzero(_is_among(self.item, items))
        by_item = membership(np.searchsorted(items, self.item[rows]), rows, (len(items), len(self.item)))
        return [by_item @ table for table in self.tables]

    def summed(self) -> "Scores":
        """One row an item, which is all that a source without raters needs."""
        items = distinct(self.item)
        return Scores(items, self.on(items))


class Removals(NamedTuple):
    """What each rating of some people means to the figures. Tables are ratings × figures, or broadcast to that."""

    rater: Integers
    row: Indices  # of its item in the terms
    has_answer: Floats
    changes: Tables  # what its item's terms gain when it is left out


class Shifts(NamedTuple):
    """δ for each rating of some people, and Δ for each of them where they are few."""

    rater: Integers
    scenario: Integers
    delta: Floats
    heads: Floats | float = np.inf  # the number of raters behind each figure
    raters: Floats | float = np.inf  # their effective number
    without_rater: Floats | None = None  # in the order of their numbers

    def negated(self) -> "Shifts":
        without_rater = None if self.without_rater is None else -self.without_rater
        return self._replace(delta=-self.delta, without_rater=without_rater)

    def merged(self, other: "Shifts") -> "Shifts":
        """Of the sum of two figures that have raters in common."""
        rater = np.concatenate([self.rater, other.rater])
        scenario = np.concatenate([self.scenario, other.scenario])
        delta = np.concatenate([self.delta, other.delta])
        raters, without_rater = np.minimum(self.raters, other.raters), None
        if raters.min() < MANY_RATERS:
            own_raters = np.concatenate([distinct(self.rater), distinct(other.rater)])
            without_rater = _grouping(own_raters)[1] @ np.vstack([self._by_rater(), other._by_rater()])
        return Shifts(rater, scenario, delta, np.maximum(self.heads, other.heads), raters, without_rater)

    def spread(self) -> RaterSpread:
        visit = self.rater * (self.scenario.max() + 1) + self.scenario
        by_rater, by_visit = _squared_sums(self.rater, self.delta), _squared_sums(visit, self.delta)
        left_out = np.zeros(len(by_rater))
        if self.without_rater is not None:
            left_out = len(self.without_rater) * self.without_rater.var(axis=0)
        return RaterSpread(*np.broadcast_arrays(self.heads, self.raters, by_rater, by_visit, left_out))

    def _by_rater(self) -> Floats:
        """Among many raters, Δ is as good as the sum of their δ."""
        return _grouping(self.rater)[1] @ self.delta if self.without_rater is None else self.without_rater


@dataclass(frozen=True)
class Draws:
    """Figures with their resamples. Two sets from one `Resampler` subtract to their paired differences."""

    values: Floats
    replicates: Floats  # figures × resamples
    shifts: list[Shifts]  # one for each set of people
    n: Floats
    scenarios: Indices
    has_few_raters: bool = False  # behind any of the figures

    def __sub__(self, other: "Draws") -> "Draws":
        shifts = self.shifts + [one.negated() for one in other.shifts]
        raters = [distinct(one.rater) for one in shifts]
        if shifts and len(distinct(np.concatenate(raters))) < sum(map(len, raters)):  # one is on both sides
            shifts = [reduce(Shifts.merged, shifts)]
        return Draws(
            self.values - other.values,
            self.replicates - other.replicates,
            shifts,
            self.n + other.n,
            np.minimum(self.scenarios, other.scenarios),
            self.has_few_raters or other.has_few_raters,
        )

    def estimates(
        self, why_undefined: str, *, bounds: tuple[float, float] = (-np.inf, np.inf), is_tested: bool = False
    ) -> list[Estimate]:
        spread = np.fmax.reduce(self.replicates, axis=1) - np.fmin.reduce(self.replicates, axis=1)
        is_constant = spread < SINGLE_PRECISION_DUST * (1 + np.abs(self.values))
        replicates = np.where(is_constant[:, None], 0, self.replicates) if is_constant.any() else self.replicates
        footings = [Footing(round(n), count) for n, count in zip(self.n.tolist(), self.scenarios.tolist(), strict=True)]
        spreads = [one.spread() for one in self.shifts]
        estimates = with_intervals(self.values, replicates.T, spreads, footings, bounds, is_tested=is_tested)
        for position in np.flatnonzero(np.isnan(self.values)):
            estimates[position] = Estimate(None, n=footings[position].n, note=why_undefined)
        return estimates


class Resampler:
    """Holds one W for every figure and source, so that all differences are paired."""

    def __init__(self, scenario_of_item: Integers, replicates: int = REPLICATES, seed: int = 0) -> None:
        self._scenario_of_item = scenario_of_item
        scenario_count = int(scenario_of_item.max(initial=0)) + 1
        self._weights, first = np.empty((scenario_count, replicates), dtype=np.uint8), 0
        for block in weight_blocks(scenario_count, seed):
            self._weights[first : first + block.shape[1]] = block[:replicates].T
            first += block.shape[1]

    def draw(self, terms: Terms, formula: Formula, *sources: Scores) -> dict[str, Draws]:
        """The figures over the first source's items."""
        items = distinct(sources[0].item)
        sums = [source.on(items) for source in sources]
        by_item = terms(*sums)

        def removals(side: int, source: Scores) -> Removals:
            kept = _is_among(source.item, items)
            own = source if kept.all() else source.rows(kept)
            assert own.rater is not None
            row = np.searchsorted(items, own.item)
            without = [[table.take(row, axis=0) for table in tables] for tables in sums]
            for table, own_table in zip(without[side], own.tables, strict=True):
                table -= own_table
            changes = [after - before[row] for after, before in zip(terms(*without), by_item, strict=True)]
            return Removals(own.rater, row, _has_answer(own.tables, by_item[0].shape[1]), changes)

        people = (removals(side, source) for side, source in enumerate(sources) if source.rater is not None)
        return self.draw_from_terms(items, by_item, people, formula)

    def draw_from_terms(
        self, items: Indices, by_item: Tables, people: Iterable[Removals], formula: Formula
    ) -> dict[str, Draws]:
        """`by_item` holds the terms of `items`, and `people` has an entry for each source with raters."""
        scenario_of_row = self._scenario_of_item[items]
        scenarios, summing = _grouping(scenario_of_row)
        by_scenario = [summing @ table for table in by_item]
        totals = [table.sum(axis=0) for table in by_scenario]
        values, figures = formula(*totals), max(map(len, totals))
        resampled = formula(*self._resampled(scenarios, by_scenario))

        shifts: dict[str, list[Shifts]] = {name: [] for name in values}
        has_few_raters = False
        for rater, row, has_answer, changes in (one for one in people if len(one.row)):
            by_rater = _grouping(rater)[1]
            weights = by_rater @ _weights(by_item[0], row, has_answer)
            heads, raters = (np.broadcast_to(count, figures) for count in count_raters(weights))
            has_few_raters |= bool(heads.min() < MIN_RATERS)
            without_rating = formula(*map(np.add, totals, changes))
            without_rater: Mapping[str, Floats] = {}
            if raters.min() < MANY_RATERS:
                without_rater = formula(*map(totals_without, totals, (by_rater @ change for change in changes)))
            for name, value in values.items():
                delta = without_rating[name] - value
                delta[np.isnan(delta)] = 0
                whole = without_rater[name] - value if without_rater else None
                shifts[name].append(Shifts(rater, scenario_of_row[row], delta, heads, raters, whole))
        n, scenario_counts = (
            np.broadcast_to(x, figures) for x in (totals[0], np.count_nonzero(by_scenario[0], axis=0))
        )
        replicates = {name: np.broadcast_to(one, (figures, one.shape[1])) for name, one in resampled.items()}
        return {
            name: Draws(values[name], replicates[name], shifts[name], n, scenario_counts, has_few_raters)
            for name in values
        }

    def pooled(self, scores: Scores) -> Draws:
        """Σ second table / Σ first table, over all ratings: a share or a mean."""
        return self.draw(lambda sums: sums, _mean, _narrowed(scores))["mean"]

    def gap(self, people: Scores, other: Scores) -> Draws:
        """The other source's share or mean on an item minus people's, averaged over the items that both have."""
        return self.draw(_gap_terms, _mean, _narrowed(people), _narrowed(other))["mean"]

    def _resampled(self, scenarios: Integers, tables: Tables) -> Tables:
        needed = list(map(_one_column_if_alike, tables))
        terms = np.hstack(needed, dtype=np.float32, casting="same_kind")
        products = (
            terms[rows].T @ self._weights[scenarios[rows]].astype(np.float32)
            for rows in chunks(max(1, len(scenarios)), self._weights.shape[1])
        )
        return np.vsplit(reduce(np.add, products), np.cumsum([table.shape[1] for table in needed[:-1]]))


def _grouping(group: Integers) -> tuple[Integers, csr_array]:
    """The distinct groups, and the matrix that sums a table's rows for each."""
    groups, position = np.unique(group, return_inverse=True)
    return groups, membership(position, np.arange(len(group)), (len(groups), len(group)))


def _has_answer(tables: Tables, figures: int) -> Floats:
    """Whether each rating has a score for each figure, or for any where the columns are not the figures."""
    if tables[0].all():
        return np.ones((len(tables[0]), 1))
    has_score: Mask = reduce(np.logical_or, (table != 0 for table in tables))
    has_answer = has_score if has_score.shape[1] == figures else has_score.any(axis=1, keepdims=True)
    return np.asarray(has_answer, dtype=np.float64)


def _weights(counted: Floats, row: Indices, has_answer: Floats) -> Floats:
    """Each rating's part in each figure: what its item counts for, shared among those who answered it."""
    counted, has_answer = _one_column_if_alike(counted), _one_column_if_alike(has_answer)
    answers = membership(row, np.arange(len(row)), (len(counted), len(row))) @ has_answer
    weights: Floats = (counted / np.where(answers > 0, answers, 1))[row] * has_answer
    return weights


def _squared_sums(group: Integers, table: Floats) -> Floats:
    groups, summing = _grouping(group)
    sums = table if len(groups) == len(group) else summing @ table
    return row_dots(sums.T, sums.T)


def _is_among(indices: Integers, wanted: Integers) -> Mask:
    """np.isin for small whole numbers, at a tenth of the time."""
    return np.bincount(wanted, minlength=indices.max(initial=0) + 1)[indices] > 0


def _narrowed(scores: Scores) -> Scores:
    return replace(scores, tables=[_one_column_if_alike(scores.tables[0]), scores.tables[1]])


def _one_column_if_alike(table: Floats) -> Floats:
    """Counts of answers are mostly the same for every figure, and then one column does for all."""
    return table[:, :1] if (table == table[:, :1]).all() else table


def _mean(count: Floats, total: Floats) -> dict[str, Floats]:
    return {"mean": ratio(total, count)}


def _gap_terms(people: Tables, other: Tables) -> Tables:
    counted = ((people[0] > 0) & (other[0] > 0)).astype(np.float64)
    return [counted, other[1] * (counted / np.maximum(other[0], 1)) - people[1] * (counted / np.maximum(people[0], 1))]
