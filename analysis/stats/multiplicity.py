"""p-values adjusted for many comparisons. Each function keeps the order given, and gives [] for []."""

from collections.abc import Sequence

import numpy as np

from analysis.stats.arrays import Floats, Indices


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """Adjust for the chance of any false flag: the max over l ≤ r of (m − l + 1) p_(l), capped at 1.

    A test gets a part of that chance in proportion to its weight, which must be chosen without seeing the p-values.
    """
    ascending, order = _sorted(p_values)
    weight = np.ones(len(order)) if weights is None else np.array(weights, dtype=np.float64)[order]
    weighted = ascending / weight
    testing_order = np.argsort(weighted, kind="stable")
    weight_left = weight[testing_order][::-1].cumsum()[::-1]
    return _unsorted(np.maximum.accumulate(weighted[testing_order] * weight_left), order[testing_order])


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """Adjust for the expected share of flags that are false: the min over l ≥ r of m p_(l) / l, capped at 1."""
    ascending, order = _sorted(p_values)
    scaled = ascending * len(order) / np.arange(1, len(order) + 1)
    return _unsorted(np.minimum.accumulate(scaled[::-1])[::-1], order)


def benjamini_yekutieli(p_values: Sequence[float]) -> list[float]:
    """Benjamini–Hochberg times Σ 1/l, capped at 1. Holds however the tests depend on one another."""
    penalty = sum(1 / rank for rank in range(1, len(p_values) + 1))
    return [min(1.0, p * penalty) for p in benjamini_hochberg(p_values)]


def _sorted(p_values: Sequence[float]) -> tuple[Floats, Indices]:
    if not all(0 <= p <= 1 for p in p_values):
        raise ValueError("every p-value must be from 0 to 1")
    given = np.array(p_values, dtype=np.float64)
    order = np.argsort(given)
    return given[order], order


def _unsorted(adjusted: Floats, order: Indices) -> list[float]:
    capped: list[float] = np.minimum(1.0, adjusted[np.argsort(order)]).tolist()
    return capped
