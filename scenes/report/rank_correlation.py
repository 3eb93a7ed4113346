"""Spearman's rho over episodes, with the scaffold as the unit of both the bootstrap and the permutation test."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.arrays import Floats, Indices, Integers, chunks, ratio
from analysis.stats.intervals.bootstrap import REPLICATES, Bootstrap

DUST = 1e-9


@dataclass(frozen=True)
class Correlation:
    rho: float  # NaN if either side never varies
    replicates: Floats
    p: float
    scaffolds: int


def rank_correlation(dose: Floats, outcome: Floats, scaffold: Integers, seed: int = 0) -> Correlation:
    """Correlate each episode's dose with its outcome. `dose` was dealt to scaffolds, so it is the same within each."""
    doses, outcomes, scaffolds = _numbered(dose), _numbered(outcome), _numbered(scaffold)
    count, levels = int(scaffolds.max()) + 1, int(doses.max()) + 1
    outcomes_by_scaffold = np.zeros((count, outcomes.max() + 1))
    np.add.at(outcomes_by_scaffold, (scaffolds, outcomes), 1)
    dealt = np.zeros(count, dtype=np.intp)
    dealt[scaffolds] = doses

    def terms_of(rows: slice) -> Floats:
        """For each dose, the outcomes of the scaffolds that were dealt it."""
        return np.hstack([outcomes_by_scaffold[rows] * (dealt[rows, None] == level) for level in range(levels)])

    widths = [outcomes_by_scaffold.shape[1]] * levels
    by_dose = Bootstrap(count, seed=seed).totals(np.arange(count), widths, terms_of)
    rho = float(rho_of(np.vstack([totals.observed for totals in by_dose])))
    replicates = rho_of(np.stack([totals.resampled for totals in by_dose], axis=1))
    return Correlation(rho, replicates, _permutation_p(rho, dealt, outcomes_by_scaffold, seed), count)


def _numbered(values: Floats | Integers) -> Indices:
    """Each value's place among the distinct ones, in order."""
    return np.unique(values, return_inverse=True)[1]


def _permutation_p(rho: float, dealt: Integers, outcomes_by_scaffold: Floats, seed: int) -> float:
    """(1 + permutations with |rho| at least as large) / (1 + permutations), as whole scaffolds swap doses."""
    rng, as_large = np.random.default_rng(seed), 0
    for rows in chunks(REPLICATES, len(dealt)):
        shuffled = rng.permuted(np.tile(dealt, (rows.stop - rows.start, 1)), axis=1)
        by_dose = [(shuffled == level) @ outcomes_by_scaffold for level in range(dealt.max() + 1)]
        rhos = rho_of(np.stack(by_dose, axis=1))
        as_large += int(np.count_nonzero(np.abs(rhos) >= abs(rho) - DUST))
    return (1 + as_large) / (1 + REPLICATES)


def rho_of(tables: Floats) -> Floats:
    """Pearson's r of midranks, for each table of counts in the last two axes."""
    rows, columns = tables.sum(axis=-1), tables.sum(axis=-2)
    x, y = _centred_midranks(rows), _centred_midranks(columns)
    spread = np.sqrt((rows * x**2).sum(axis=-1) * (columns * y**2).sum(axis=-1))
    return ratio(np.einsum("...i,...ij,...j->...", x, tables, y), spread)


def _centred_midranks(counts: Floats) -> Floats:
    ranks: Floats = np.cumsum(counts, axis=-1) - counts / 2 - counts.sum(axis=-1, keepdims=True) / 2
    return ranks
