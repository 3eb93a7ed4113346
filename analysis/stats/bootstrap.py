"""The scenario bootstrap as a matrix product: W (replicates × scenarios) times T (scenarios × terms)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .answers import Tally
from .arrays import Floats, Indices, chunks, membership
from .statistic import Statistic

REPLICATES = 2_000
BLOCK_SCENARIOS = 1_000


@dataclass(frozen=True)
class Totals:
    """A statistic's summed terms: one row for the data, and one row per replicate."""

    observed: Floats
    resampled: Floats


def resample_totals(statistics: Sequence[Statistic], tally: Tally, seed: int) -> list[Totals]:
    """The totals of each statistic. All share one W, so differences between sources are paired."""
    edges = np.cumsum([statistic.width for statistic in statistics])
    observed = np.zeros((1, edges[-1]))
    resampled = np.zeros((REPLICATES, edges[-1]), order="F")
    first = 0
    for weights in weight_blocks(tally.scenario_count, seed):
        terms = _scenario_terms(statistics, tally, first, weights.shape[1])
        observed += terms.sum(axis=0)
        originals, copy_of = _distinct_columns(terms)
        for columns in chunks(len(originals), REPLICATES):
            products = np.matmul(weights, terms[:, originals[columns]], order="F")
            for column in np.flatnonzero((columns.start <= copy_of) & (copy_of < columns.stop)).tolist():
                resampled[:, column] += products[:, copy_of[column] - columns.start]
        first += weights.shape[1]
    return list(map(Totals, np.hsplit(observed, edges[:-1]), np.hsplit(resampled, edges[:-1])))


def _distinct_columns(terms: Floats) -> tuple[Indices, Indices]:
    """The first column of each kind, and each column's kind. Many are copies, such as people's counts."""
    kinds: dict[bytes, int] = {}
    copy_of = np.array([kinds.setdefault(column.tobytes(), len(kinds)) for column in terms.T])
    return np.unique(copy_of, return_index=True)[1], copy_of


def weight_blocks(scenario_count: int, seed: int) -> Iterable[Floats]:
    """W, whose rows are Multinomial(S, 1/S), in blocks of columns. Whole, it takes 3 GB at 200,000 scenarios."""
    if scenario_count <= BLOCK_SCENARIOS:
        return _cached_blocks(scenario_count, seed)
    return _draw_blocks(scenario_count, seed)


@lru_cache(maxsize=4)
def _cached_blocks(scenario_count: int, seed: int) -> tuple[Floats, ...]:
    return tuple(_draw_blocks(scenario_count, seed))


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


def _scenario_terms(statistics: Sequence[Statistic], tally: Tally, first: int, count: int) -> Floats:
    """The rows of T for `count` scenarios from `first` on, with the statistics side by side."""
    start, stop = np.searchsorted(tally.scenario_of_item, [first, first + count])
    terms = np.zeros((count, sum(statistic.width for statistic in statistics)))
    for rows in chunks(stop - start, terms.shape[1]):
        items = slice(start + rows.start, start + rows.stop)
        scenario = tally.scenario_of_item[items] - first
        present = slice(scenario[0], scenario[-1] + 1)
        shape = (present.stop - present.start, len(scenario))
        by_scenario = membership(scenario - present.start, np.arange(len(scenario)), shape)
        terms[present] += by_scenario @ np.hstack([statistic.terms_of(items) for statistic in statistics])
    return terms
