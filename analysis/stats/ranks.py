"""Ranks, and Wilcoxon's signed-rank test. They give what SciPy's do: importing those is a twentieth of a report."""

import numpy as np
from scipy.special import ndtr

from analysis.stats.arrays import Floats

MOST_EXACT, MOST_EXACT_WITH_TIES = 50, 13  # differences


def mid_ranks(values: Floats) -> Floats:
    """Ranks from 1. Equal values share the mean of theirs."""
    _, place, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (sizes.cumsum() - (sizes - 1) / 2)[place]
    return ranks


def signed_rank_test(differences: Floats) -> tuple[float, float]:
    """W, the sum of the positive differences' ranks, and the one-sided p that they lie above 0. Zeros are left out."""
    signed = differences[differences != 0]
    ranks = mid_ranks(np.abs(signed))
    positive = float(ranks[signed > 0].sum())
    has_ties = len(np.unique(ranks)) < len(differences)
    if len(differences) > (MOST_EXACT_WITH_TIES if has_ties else MOST_EXACT):
        return positive, float(ndtr((ranks.sum() / 2 - positive) / np.sqrt(ranks @ ranks / 4)))
    chances = np.ones(1)  # of each sum, in half ranks, if every sign is a toss of a coin
    for rank in np.rint(2 * ranks).astype(int):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return positive, float(chances[round(2 * positive) :].sum())
