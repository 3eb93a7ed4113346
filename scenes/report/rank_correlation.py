"""Spearman's rho over episodes, with the scaffold as the unit of both the bootstrap and the permutation test."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.answers import Integers
from analysis.stats.arrays import Floats, chunks, ratio
from analysis.stats.intervals.bootstrap import REPLICATES, weight_blocks

DUST = 1e-9


@dataclass(frozen=True)
class Correlation:
    rho: float  # NaN if either side never varies
    replicates: Floats
    p: float
    scaffolds: int


def rank_correlation(dose: Floats, outcome: Floats, scaffold: Integers, seed: int = 0) -> Correlation:
    """`dose` was dealt to scaffolds, so it is the same within each, and it is whole scaffolds that swap doses.

    p = (1 + permutations with |rho| at least as large) / (1 + permutations).
    """
    doses, outcomes, scaffolds = (np.unique(values, return_inverse=True)[1] for values in (dose, outcome, scaffold))
    count, levels = int(scaffolds.max()) + 1, int(doses.max()) + 1
    outcomes_by_scaffold = np.zeros((count, outcomes.max() + 1))
    np.add.at(outcomes_by_scaffold, (scaffolds, outcomes), 1)
    dealt = np.zeros(count, dtype=np.intp)
    dealt[scaffolds] = doses

    def tables(weights: Floats | float, dealt: Integers, among: slice = slice(None)) -> Floats:
        return np.stack(
            [(weights * (dealt == level)) @ outcomes_by_scaffold[among] for level in range(levels)], axis=-2
        )

    rho = float(rho_of(tables(1.0, dealt)))
    resampled, first = np.zeros((REPLICATES, levels, outcomes_by_scaffold.shape[1])), 0
    for weights in weight_blocks(count, seed):
        among = slice(first, first := first + weights.shape[1])
        resampled += tables(weights, dealt[among], among)
    rng, as_large = np.random.default_rng(seed), 0
    for rows in chunks(REPLICATES, count):
        shuffled = rng.permuted(np.tile(dealt, (rows.stop - rows.start, 1)), axis=1)
        as_large += int(np.count_nonzero(np.abs(rho_of(tables(1.0, shuffled))) >= abs(rho) - DUST))
    return Correlation(rho, rho_of(resampled), (1 + as_large) / (1 + REPLICATES), count)


def rho_of(tables: Floats) -> Floats:
    """Pearson's r of midranks, for each table of counts in the last two axes."""
    rows, columns = tables.sum(axis=-1), tables.sum(axis=-2)
    x, y = (np.cumsum(n, axis=-1) - n / 2 - n.sum(axis=-1, keepdims=True) / 2 for n in (rows, columns))
    spread = np.sqrt((rows * x**2).sum(axis=-1) * (columns * y**2).sum(axis=-1))
    return ratio(np.einsum("...i,...ij,...j->...", x, tables, y), spread)
