"""Per-item quantities that several statistics share. Each takes an items × options count table."""

import numpy as np

from .arrays import Floats, Mask, ratio, row_dots, row_sums


def has_answers(counts: Floats, at_least: int = 1) -> Mask:
    return row_sums(counts) >= at_least


def shares(counts: Floats) -> Floats:
    """Each row divided by its sum; NaN for an empty row."""
    return ratio(counts, row_sums(counts)[:, None])


def match_chance(counts: Floats) -> Floats:
    """A = Σ h(h − 1) / (n(n − 1)), the chance that two different answers match; NaN below two answers."""
    n = row_sums(counts)
    return ratio(row_dots(counts, counts) - n, n * (n - 1))


def summed_differences(counts: Floats, differences: Floats) -> Floats:
    """Σ h_c h_d D_cd: the difference D summed over all ordered pairs of answers; 0 for an empty row."""
    return row_dots(np.matmul(counts, differences, order="F"), counts)


def mismatches(option_count: int) -> Floats:
    """D_cd = 1 where the options differ."""
    return 1 - np.eye(option_count)


def squared_gaps(values: Floats) -> Floats:
    """D_cd = (v_c − v_d)²."""
    return np.square(values[:, None] - values)
