"""The spread of answers that are numbers, and how far people agree on them, from each item's n, Σx and Σx².

These are the α and the ICC of `alpha.py` and `icc.py`, with no table of values. Give the answers centred and
divided by their SD, which is the `unit`, so that their sums keep their precision.
"""

import numpy as np

from analysis.stats.arrays import Floats, Tables, ratio

DUST = 1e-9  # of a mean square, where the whole variance is 1


def spread_terms(sums: Tables) -> Tables:
    return sums


def spread(unit: float, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
    """The standard deviation of all the answers."""
    return {"sd": unit * np.sqrt(ratio(_about_the_mean(n, total, squares), np.maximum(n - 1, 0)))}


def within_terms(sums: Tables) -> Tables:
    """The terms of the items with two or more answers. The others' are 0."""
    n, total, squares = sums
    within = _about_the_mean(n, total, squares)
    variance = ratio(within, n - 1)
    return [np.where(n >= 2, term, 0) for term in (np.ones_like(n), n, n * n, total, squares, within, variance)]


def within_items(
    unit: float,
    items: Floats,
    n: Floats,
    squared_sizes: Floats,
    total: Floats,
    squares: Floats,
    within: Floats,
    variances: Floats,
) -> dict[str, Floats]:
    """The root of the mean variance within an item, Krippendorff's interval α, and ICC(1,1)."""
    overall = _about_the_mean(n, total, squares)
    # α weighs an item's variance by its answers, and n s² = (n − 1) s² + s².
    alpha = 1 - ratio((n - 1) * (within + variances), n * overall)
    mean_between, mean_within = ratio(overall - within, items - 1), ratio(within, n - items)
    typical_size = ratio(n - ratio(squared_sizes, n), items - 1)
    icc = ratio(mean_between - mean_within, mean_between + (typical_size - 1) * mean_within)
    return {"item_sd": unit * np.sqrt(np.abs(ratio(variances, items))), "alpha_interval": alpha, "icc": icc}


def _about_the_mean(n: Floats, total: Floats, squares: Floats) -> Floats:
    """Σ (x − mean)², which is exactly 0 for equal answers."""
    summed = squares - ratio(total * total, n)
    return np.where(summed < DUST * n, 0, summed)
