"""The rater jackknife. One person's habits link answers that the bootstrap takes as independent.

δ is the shift in a figure when one rating is left out, and Δ when all of one rater's are. A visit is one rater's
ratings within one scenario.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.stats.arrays import (
    Floats,
    Indices,
    Integers,
    Tables,
    chunks,
    group_sums,
    one_column_if_alike,
    ratio,
    row_dots,
)
from analysis.stats.intervals.few_raters import MANY_RATERS, RaterSpread

# From the totals of each table of terms to figures by name. All are tables with a row for each version of the data,
# such as a replicate. NaN is undefined.
Formula = Callable[..., Mapping[str, Floats]]

VISITS_PER_RATER = 2**31  # a visit's number is rater × this + scenario


class RaterGroups:
    """One set of people's ratings by rater and visit, in blocks small enough that their terms fit in memory."""

    def __init__(self, rater: Integers, scenario: Integers, *, width: int, kind: Integers | None = None) -> None:
        """`width` is about how many terms a rating has.

        Ratings of one `kind` change the terms alike, as do equal answers to an item, so a block leaves out only one.
        """
        visit = rater.astype(np.int64) * VISITS_PER_RATER + scenario
        order = np.argsort(visit, kind="stable")
        self.visits, visit_in_order = _number_runs(visit[order])
        raters, rater_in_order = _number_runs(rater[order])
        self._rater_count, self._rater = len(raters), np.empty_like(order)
        self._rater[order] = rater_in_order
        self.blocks: list[_Block] = []
        for part in chunks(len(order), width):
            ratings = order[part]
            kinds = ratings if kind is None else kind[ratings]
            _, first_of_kind, stand_in = np.unique(kinds, return_index=True, return_inverse=True)
            by_rater = _Runs.of(rater_in_order, part, stand_in)
            by_visit = _Runs.of(visit_in_order, part, stand_in)
            self.blocks.append(_Block(ratings[first_of_kind], by_rater, by_visit))

    def count_raters(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each column of ratings' weights, the number of raters and their effective number (Σ w)² / Σ w²."""
        by_rater = group_sums(self._rater, weights, self._rater_count)
        effective = ratio(np.square(by_rater.sum(axis=0)), np.square(by_rater).sum(axis=0))
        return (by_rater > 0).sum(axis=0, dtype=np.float64), np.fmax(effective, 0).round(6)


class Removals(NamedTuple):
    """What the jackknife needs of one set of people."""

    groups: RaterGroups
    weights: Floats  # each rating's part in each figure, or in all of them if there is one column
    changes: Callable[[Indices], Tables]  # for some ratings, what each table of terms gains when one is left out


class ShiftSums(NamedTuple):
    """Tables with a column for each figure, and visits or raters in the order of their numbers."""

    by_visit: Floats  # Σ δ
    by_rater: Floats  # Σ δ
    without_rater: Floats  # Δ, with no rows if the raters are many

    def whole_raters(self) -> Floats:
        """Δ. Among many raters, the sum of their δ is as good."""
        return self.without_rater if len(self.without_rater) else self.by_rater


@dataclass(frozen=True)
class Shifts:
    """What the jackknife found for some figures and one set of people."""

    spread: RaterSpread
    visits: Integers
    sums: ShiftSums | None  # kept only for figures that may be subtracted

    @property
    def raters(self) -> Integers:
        return _number_runs(self.visits // VISITS_PER_RATER)[0]

    def columns(self, kept: slice) -> "Shifts":
        sums = None if self.sums is None else ShiftSums(*(table[:, kept] for table in self.sums))
        return Shifts(self.spread.columns(kept), self.visits, sums)

    def negated(self) -> "Shifts":
        assert self.sums is not None
        return replace(self, sums=ShiftSums(*(-table for table in self.sums)))

    def merged(self, other: "Shifts") -> "Shifts":
        """The shifts in the sum of two figures that have raters in common."""
        assert self.sums is not None
        assert other.sums is not None
        visits, visit = np.unique(np.concatenate([self.visits, other.visits]), return_inverse=True)
        raters, rater = np.unique(np.concatenate([self.raters, other.raters]), return_inverse=True)
        heads = np.maximum(self.spread.heads, other.spread.heads)
        effective = np.minimum(self.spread.raters, other.spread.raters)

        by_visit = group_sums(visit, np.vstack([self.sums.by_visit, other.sums.by_visit]), len(visits))
        by_rater = group_sums(rater, np.vstack([self.sums.by_rater, other.sums.by_rater]), len(raters))
        without_rater = by_rater[:0]
        if effective.min() < MANY_RATERS:
            both = np.vstack([self.sums.whole_raters(), other.sums.whole_raters()])
            without_rater = group_sums(rater, both, len(raters))
        sums = ShiftSums(by_visit, by_rater, without_rater)
        return Shifts(_spread_of([sums], heads, effective), visits, sums)


def leave_out_raters(
    people: Removals, formula: Formula, totals: Tables, values: Mapping[str, Floats], *, keeps_sums: bool
) -> dict[str, Shifts]:
    """Leave out each rating in turn and, where raters are few, each whole rater. `values` are those at `totals`."""
    columns, figure_count = {}, 0
    for name, value in values.items():
        columns[name] = slice(figure_count, figure_count + value.size)
        figure_count += value.size

    def shifts_at(changed_totals: Iterable[Floats], rows: int) -> Floats:
        """The figures of every name side by side, so that they are summed together."""
        shifts = np.empty((rows, figure_count))
        for name, moved in formula(*changed_totals).items():
            np.subtract(moved, values[name], out=shifts[:, columns[name]])
        return shifts

    own_heads, own_effective = people.groups.count_raters(people.weights)
    heads, effective = np.empty((2, figure_count))
    for own in columns.values():
        heads[own], effective[own] = own_heads, own_effective

    parts: Iterable[ShiftSums] = _shift_sums(people, totals, shifts_at, has_many=own_effective.min() >= MANY_RATERS)
    kept = None
    if keeps_sums:
        kept = _joined(list(parts))
        parts = [kept]
    shifts = Shifts(_spread_of(parts, heads, effective), people.groups.visits, kept)
    return {name: shifts.columns(own) for name, own in columns.items()}


def rating_weights(counted: Floats, row: Indices, has_answer: Floats) -> Floats:
    """Each rating's part in each figure: what its item's `row` is `counted` for, shared among those who answered it."""
    counted, has_answer = one_column_if_alike(counted), one_column_if_alike(has_answer)
    answers = group_sums(row, has_answer, len(counted))
    weights: Floats = (counted / np.where(answers > 0, answers, 1))[row] * has_answer
    return weights


def _shift_sums(
    people: Removals, totals: Tables, shifts_at: Callable[[Iterable[Floats], int], Floats], *, has_many: bool
) -> Iterator[ShiftSums]:
    """For each block, the sums of the visits and raters that end in it."""
    visit_sums, rater_sums = _RunningSums(), _RunningSums()
    change_sums = [_RunningSums() for _ in totals]
    for block in people.groups.blocks:
        changes = people.changes(block.ratings)
        delta = shifts_at(map(np.add, totals, changes), len(block.ratings))
        # A figure that hangs on one rating is undefined in a third of the replicates, and gets no interval anyway.
        delta[np.isnan(delta)] = 0
        by_rater = rater_sums.add(block.by_rater, delta)
        without_rater = np.empty((0, delta.shape[1]))
        if not has_many:
            whole = [sums.add(block.by_rater, change) for sums, change in zip(change_sums, changes, strict=True)]
            if len(by_rater):
                without_rater = shifts_at(map(_totals_without, totals, whole), len(by_rater))
        yield ShiftSums(visit_sums.add(block.by_visit, delta), by_rater, without_rater)


def _totals_without(totals: Floats, change: Floats) -> Floats:
    """totals + change, where a total that a rater made alone becomes exactly 0."""
    left = totals + change
    left[np.abs(left) < 1e-9 * np.abs(totals)] = 0
    return left


def _joined(parts: Sequence[ShiftSums]) -> ShiftSums:
    if len(parts) == 1:
        return parts[0]
    return ShiftSums(*(np.vstack(tables) for tables in zip(*parts, strict=True)))


def _spread_of(parts: Iterable[ShiftSums], heads: Floats, effective: Floats) -> RaterSpread:
    by_rater, by_visit, left_out_squares, left_out_sum = np.zeros((4, len(heads)))
    rater_count = 0
    for sums in parts:
        by_rater += _squares(sums.by_rater)
        by_visit += _squares(sums.by_visit)
        left_out_squares += _squares(sums.without_rater)
        left_out_sum += sums.without_rater.sum(axis=0)
        rater_count += len(sums.by_rater)
    left_out = np.maximum(0, left_out_squares - left_out_sum**2 / max(1, rater_count))
    return RaterSpread(heads, effective, by_rater, by_visit, left_out)


def _squares(table: Floats) -> Floats:
    """The sum of squares of each column."""
    return row_dots(table.T, table.T)


def _number_runs(ordered: Integers) -> tuple[Integers, Indices]:
    """The distinct values of an array that is in order, and each entry's place among them."""
    is_new = np.ones(len(ordered), dtype=bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new], np.cumsum(is_new) - 1


class _Runs(NamedTuple):
    """Sums a block's table for each run of ratings, such as one rater's."""

    summing: csr_array
    is_cut: bool  # the last run goes on in the next block

    @classmethod
    def of(cls, run: Indices, block: slice, row: Indices) -> "_Runs":
        """`run` numbers the run of every rating, and `row` gives each of the block's ratings its row in the table."""
        sizes = np.bincount(run[block] - run[block.start])
        starts = np.concatenate([[0], np.cumsum(sizes)])
        is_cut = block.stop < len(run) and run[block.stop] == run[block.stop - 1]
        return cls(csr_array((np.ones(len(row)), row, starts), shape=(len(sizes), row.max() + 1)), bool(is_cut))


class _Block(NamedTuple):
    ratings: Indices  # one of each kind, in the order of the kinds
    by_rater: _Runs
    by_visit: _Runs


class _RunningSums:
    """Takes blocks in order, and gives the sums of the runs that end in each."""

    def __init__(self) -> None:
        self._begun: Floats | float = 0

    def add(self, runs: _Runs, table: Floats) -> Floats:
        sums: Floats = runs.summing @ table
        sums[0] += self._begun
        self._begun = sums[-1].copy() if runs.is_cut else 0
        return sums[:-1] if runs.is_cut else sums
