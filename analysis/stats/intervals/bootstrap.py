"""The scenario bootstrap as a matrix product: W (replicates × scenarios) times T (scenarios × terms)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis.stats.arrays import Floats, Indices, Integers, chunks
from analysis.stats.tables import Table

REPLICATES = 2_000
FEWEST_REPLICATES = 200
MOST_RESAMPLED_SHARES = 4_000_000  # replicates × options
BLOCK_SCENARIOS = 1_000
MOST_CACHED_SCENARIOS = 50_000  # at 2 kB each
DRAWN_AT_ONCE = 40  # replicates: few enough to stay in the processor's cache

Bytes = NDArray[np.uint8]
Weights = NDArray[np.floating[Any] | np.uint8]


@dataclass(frozen=True)
class Totals:
    """A table of terms summed over scenarios: one row for the data, and one row for each replicate."""

    observed: Floats
    resampled: Floats


class Bootstrap:
    """Sums terms over resampled scenarios. All that it sums shares one W, so differences are paired."""

    def __init__(
        self,
        scenario_count: int,
        replicates: int = REPLICATES,
        seed: int = 0,
        *,
        precision: type[np.floating[Any]] = np.float64,
        holds_weights: bool = False,
    ) -> None:
        """`holds_weights` keeps W, at a byte an entry if it is large, which pays when it is used many times."""
        self._scenario_count, self._replicates, self._seed = scenario_count, replicates, seed
        self._precision = precision
        self._held_blocks: list[Weights] = []
        if holds_weights:
            kind = precision if scenario_count <= BLOCK_SCENARIOS else np.uint8
            blocks = _byte_blocks(scenario_count, seed)
            self._held_blocks = [np.ascontiguousarray(block[:, :replicates], dtype=kind) for block in blocks]

    def totals(self, scenarios: Integers, widths: Sequence[int], terms_of: Callable[[slice], Table]) -> list[Totals]:
        """The totals of some tables of terms, which have `widths` columns and a row for each of `scenarios`.

        `scenarios` are in order. `terms_of` gives some of the rows with the tables side by side, dense or sparse.
        It is asked for a block at a time, so T need never be whole.
        """
        observed = np.zeros((1, sum(widths)))
        by_term = np.zeros((sum(widths), self._replicates), dtype=self._precision)
        first = 0
        for block in self._held_blocks or self._blocks():
            start, stop = np.searchsorted(scenarios, [first, first + len(block)])
            if start < stop:
                terms = terms_of(slice(start, stop))
                weights = block if stop - start == len(block) else block[scenarios[start:stop] - first]
                observed[0] += terms.sum(axis=0)
                _add_product(by_term, terms, weights.astype(self._precision, copy=False))
            first += len(block)
        edges = np.cumsum(widths[:-1], dtype=np.intp)
        return list(map(Totals, np.hsplit(observed, edges), np.hsplit(by_term.T, edges)))

    def _blocks(self) -> Iterator[Weights]:
        """W on its side, a block of scenarios at a time."""
        for block in weight_blocks(self._scenario_count, self._seed):
            yield block[: self._replicates].T


def replicates_for(option_count: int) -> int:
    """How many replicates a variable gets: fewer if it has thousands of options."""
    return min(REPLICATES, max(FEWEST_REPLICATES, MOST_RESAMPLED_SHARES // option_count))


def _add_product(by_term: NDArray[np.floating[Any]], terms: Table, weights: Weights) -> None:
    """by_term += termsᵀ × weights, a few terms at a time."""
    if isinstance(terms, np.ndarray):
        factors, copy_of = _distinct_rows(terms.astype(weights.dtype, copy=False).T)
    else:
        factors, copy_of = csr_array(terms.T, dtype=weights.dtype), None
        weights = np.ascontiguousarray(weights)
    for rows in chunks(factors.shape[0], weights.shape[1]):
        products = factors[rows] @ weights
        if copy_of is None:
            by_term[rows] += products
        else:
            for term in np.flatnonzero((rows.start <= copy_of) & (copy_of < rows.stop)).tolist():
                by_term[term] += products[copy_of[term] - rows.start]


def _distinct_rows(table: Weights) -> tuple[Weights, Indices | None]:
    """The distinct rows and, if there are copies, each row's place among them. People's counts recur, for one."""
    places: dict[bytes, int] = {}
    copy_of = np.array([places.setdefault(row.tobytes(), len(places)) for row in np.ascontiguousarray(table)])
    if len(places) == len(table):
        return table, None
    originals = np.unique(copy_of, return_index=True)[1]
    return table[originals], copy_of


def weight_blocks(scenario_count: int, seed: int) -> Iterable[Floats]:
    """W, whose rows are Multinomial(S, 1/S), in blocks of columns. Whole, it takes 3 GB at 200,000 scenarios."""
    if scenario_count <= BLOCK_SCENARIOS:
        return _cached_blocks(scenario_count, seed)
    return (block.T.astype(np.float64) for block in _byte_blocks(scenario_count, seed))


def _byte_blocks(scenario_count: int, seed: int) -> Iterable[Bytes]:
    """W on its side at a byte an entry, a block of scenarios at a time."""
    if BLOCK_SCENARIOS < scenario_count <= MOST_CACHED_SCENARIOS:
        return _cached_bytes(scenario_count, seed)
    return _draw_blocks(scenario_count, seed)


@lru_cache(maxsize=4)
def _cached_blocks(scenario_count: int, seed: int) -> tuple[Floats, ...]:
    blocks = tuple(block.T.astype(np.float64, order="C") for block in _draw_blocks(scenario_count, seed))
    for block in blocks:
        block.flags.writeable = False  # the cache hands the same array to every caller
    return blocks


@lru_cache(maxsize=1)
def _cached_bytes(scenario_count: int, seed: int) -> tuple[Bytes, ...]:
    return tuple(_draw_blocks(scenario_count, seed))


def _draw_blocks(scenario_count: int, seed: int) -> Iterator[Bytes]:
    rng = np.random.default_rng(seed)
    draws_left = np.full(REPLICATES, scenario_count)
    for scenarios_left in range(scenario_count, 0, -BLOCK_SCENARIOS):
        size = min(BLOCK_SCENARIOS, scenarios_left)
        draws = rng.binomial(draws_left, size / scenarios_left)
        draws_left -= draws
        weights = np.empty((size, REPLICATES), dtype=np.uint8)
        for first in range(0, REPLICATES, DRAWN_AT_ONCE):
            own = draws[first : first + DRAWN_AT_ONCE]
            cell = rng.integers(size, size=own.sum()) * len(own) + np.repeat(np.arange(len(own)), own)
            weights[:, first : first + len(own)] = np.bincount(cell, minlength=size * len(own)).reshape(size, -1)
        yield weights
