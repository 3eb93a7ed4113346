"""The scenario bootstrap as a matrix product: W (replicates × scenarios) times T (scenarios × terms)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis.stats.answers import Tally
from analysis.stats.arrays import Floats, Indices, chunks, membership
from analysis.stats.statistic import Statistic

REPLICATES = 2_000
FEWEST_REPLICATES = 200
MOST_RESAMPLED_SHARES = 4_000_000  # replicates × options
BLOCK_SCENARIOS = 1_000
MOST_CACHED_SCENARIOS = 20_000
SPARSE_FROM_OPTIONS = 40  # with this many, most of a scenario's terms are 0


@dataclass(frozen=True)
class Totals:
    """A statistic's summed terms: one row for the data, and one row per replicate."""

    observed: Floats
    resampled: Floats


def resample_totals(statistics: Sequence[Statistic], tally: Tally, seed: int) -> list[Totals]:
    """The totals of each statistic. All share one W, so differences between sources are paired."""
    edges, option_count = np.cumsum([statistic.width for statistic in statistics]), tally.people.shape[1]
    replicates = min(REPLICATES, max(FEWEST_REPLICATES, MOST_RESAMPLED_SHARES // option_count))
    totals = Totals(np.zeros((1, edges[-1])), np.zeros((replicates, edges[-1]), order="F"))
    add = _add_dense if option_count < SPARSE_FROM_OPTIONS else _add_sparse
    first = 0
    for weights in weight_blocks(tally.scenario_count, seed):
        add(totals, weights[:replicates], _scenario_terms(statistics, tally, first, weights.shape[1]))
        first += weights.shape[1]
    return list(map(Totals, np.hsplit(totals.observed, edges[:-1]), np.hsplit(totals.resampled, edges[:-1])))


def _add_dense(totals: Totals, weights: Floats, parts: Iterable[tuple[csr_array, Floats]]) -> None:
    terms = np.zeros((weights.shape[1], totals.observed.shape[1]))
    for by_scenario, by_item in parts:
        terms += by_scenario @ by_item
    totals.observed[0] += terms.sum(axis=0)
    originals, copy_of = _distinct_columns(terms)
    for columns in chunks(len(originals), REPLICATES):
        products = np.matmul(weights, terms[:, originals[columns]], order="F")
        for column in np.flatnonzero((columns.start <= copy_of) & (copy_of < columns.stop)).tolist():
            totals.resampled[:, column] += products[:, copy_of[column] - columns.start]


def _add_sparse(totals: Totals, weights: Floats, parts: Iterable[tuple[csr_array, Floats]]) -> None:
    terms = csr_array((weights.shape[1], totals.observed.shape[1]))
    for by_scenario, by_item in parts:
        terms += by_scenario @ csr_array(by_item)
    totals.observed[0] += terms.sum(axis=0)
    by_term, by_replicate = csr_array(terms.T), np.ascontiguousarray(weights.T)
    for columns in chunks(by_term.shape[0], len(weights)):
        totals.resampled[:, columns] += (by_term[columns] @ by_replicate).T


def _distinct_columns(terms: Floats) -> tuple[Indices, Indices]:
    """The first column of each kind, and each column's kind. Many are copies, such as people's counts."""
    kinds: dict[bytes, int] = {}
    copy_of = np.array([kinds.setdefault(column.tobytes(), len(kinds)) for column in terms.T])
    return np.unique(copy_of, return_index=True)[1], copy_of


def weight_blocks(scenario_count: int, seed: int) -> Iterable[Floats]:
    """W, whose rows are Multinomial(S, 1/S), in blocks of columns. Whole, it takes 3 GB at 200,000 scenarios."""
    if scenario_count <= BLOCK_SCENARIOS:
        return _cached_blocks(scenario_count, seed)
    if scenario_count <= MOST_CACHED_SCENARIOS:
        return (block.astype(np.float64) for block in _cached_bytes(scenario_count, seed))
    return _draw_blocks(scenario_count, seed)


@lru_cache(maxsize=4)
def _cached_blocks(scenario_count: int, seed: int) -> tuple[Floats, ...]:
    return tuple(_draw_blocks(scenario_count, seed))


@lru_cache(maxsize=1)
def _cached_bytes(scenario_count: int, seed: int) -> tuple[NDArray[np.uint8], ...]:
    return tuple(block.astype(np.uint8) for block in _draw_blocks(scenario_count, seed))


def _draw_blocks(scenario_count: int, seed: int) -> Iterator[Floats]:
    rng = np.random.default_rng(seed)
    draws_left = np.full(REPLICATES, scenario_count)
    for scenarios_left in range(scenario_count, 0, -BLOCK_SCENARIOS):
        size = min(BLOCK_SCENARIOS, scenarios_left)
        draws = rng.binomial(draws_left, size / scenarios_left)
        draws_left -= draws
        cell = np.repeat(np.arange(REPLICATES) * size, draws) + rng.integers(size, size=draws.sum())
        weights = np.bincount(cell, minlength=REPLICATES * size).reshape(REPLICATES, size).astype(np.float64)
        weights.flags.writeable = False  # the cache hands the same array to every caller
        yield weights


def _scenario_terms(
    statistics: Sequence[Statistic], tally: Tally, first: int, count: int
) -> Iterator[tuple[csr_array, Floats]]:
    """The rows of T for `count` scenarios from `first` on, with the statistics side by side.

    They come a few items at a time: the matrix that sums those by scenario, and their terms.
    """
    start, stop = np.searchsorted(tally.scenario_of_item, [first, first + count])
    for rows in chunks(stop - start, max(tally.people.shape[1], sum(statistic.width for statistic in statistics))):
        items = slice(start + rows.start, start + rows.stop)
        scenario = tally.scenario_of_item[items] - first
        by_scenario = membership(scenario, np.arange(len(scenario)), (count, len(scenario)))
        yield by_scenario, np.hstack([statistic.terms_of(items) for statistic in statistics])
