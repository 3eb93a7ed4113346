"""The same intervals as `estimation`, for figures that span variables, many at a time.

A figure is θ = f(Σ_i t(x_i)), where x_i sums the scores of a source's ratings on item i. Each column is one
figure, and one matrix product serves all of them. Here the jackknife leaves out a whole rating.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .answers import Integers
from .arrays import Floats, Indices, Mask, chunks, distinct, membership, ratio, row_dots
from .bootstrap import REPLICATES, weight_blocks
from .estimation import FEW_RATERS, MIN_RATERS, Footing
from .intervals import percentile_intervals
from .results import Estimate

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


class Shifts(NamedTuple):
    """δ for each rating of some people."""

    rater: Integers
    scenario: Integers
    delta: Floats


@dataclass(frozen=True)
class Draws:
    """Figures with their resamples. Two sets from one `Resampler` subtract to their paired differences."""

    values: Floats
    replicates: Floats  # figures × resamples
    shifts: list[Shifts]  # one for each set of people
    n: Floats
    scenarios: Indices
    has_few_raters: bool

    def __sub__(self, other: "Draws") -> "Draws":
        # One rater may be on both sides.
        shifts = self.shifts + [one._replace(delta=-one.delta) for one in other.shifts]
        return Draws(
            self.values - other.values,
            self.replicates - other.replicates,
            [Shifts(*map(np.concatenate, zip(*shifts, strict=True)))] if shifts else [],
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
        intervals = percentile_intervals(self.values, replicates.T, self._rater_variances(), bounds)
        caveat = FEW_RATERS if self.has_few_raters else ""
        return [
            Estimate(None, n=round(n), note=why_undefined)
            if np.isnan(value)
            else Footing(round(n), scenarios, rater_caveat=caveat).estimate(value, interval, is_tested=is_tested)
            for value, interval, n, scenarios in zip(
                self.values.tolist(), intervals, self.n.tolist(), self.scenarios.tolist(), strict=True
            )
        ]

    def _rater_variances(self) -> Floats:
        variances = np.zeros(len(self.values))
        for rater, scenario, delta in self.shifts:
            visit = rater * (scenario.max() + 1) + scenario
            variances += np.maximum(0, _squared_sums(rater, delta) - _squared_sums(visit, delta))
        return variances


class Resampler:
    """Holds one W for every figure and source, so that all differences are paired."""

    def __init__(self, scenario_of_item: Integers, replicates: int = REPLICATES, seed: int = 0) -> None:
        self._scenario_of_item = scenario_of_item
        blocks = weight_blocks(int(scenario_of_item.max(initial=0)) + 1, seed)
        self._weights = np.vstack([block[:replicates].T.astype(np.uint8, order="C") for block in blocks])

    def draw(self, terms: Terms, formula: Formula, *sources: Scores) -> dict[str, Draws]:
        """The figures over the first source's items."""
        items = distinct(sources[0].item)
        sums = [source.on(items) for source in sources]
        by_item = terms(*sums)
        scenarios, summing = _grouping(self._scenario_of_item[items])
        by_scenario = [summing @ table for table in by_item]
        totals = [table.sum(axis=0) for table in by_scenario]
        values = formula(*totals)
        resampled = formula(*self._resampled(scenarios, by_scenario))

        shifts: dict[str, list[Shifts]] = {name: [] for name in values}
        has_few_raters = False
        for side, source in enumerate(sources):
            if source.rater is None:
                continue
            counted = _is_among(source.item, items[by_item[0].any(axis=1)])
            if len(distinct(source.rater[counted])) < MIN_RATERS:
                has_few_raters = True
                continue
            kept = _is_among(source.item, items)
            row = np.searchsorted(items, source.item[kept])
            without = [[table.take(row, axis=0) for table in tables] for tables in sums]
            for table, own in zip(without[side], source.tables, strict=True):
                table -= own if kept.all() else own[kept]
            changed = zip(totals, terms(*without), by_item, strict=True)
            for name, left in formula(*(total + (after - before[row]) for total, after, before in changed)).items():
                delta = left - values[name]
                delta[np.isnan(delta)] = 0
                shifts[name].append(Shifts(source.rater[kept], self._scenario_of_item[source.item[kept]], delta))
        figures = max(map(len, totals))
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
