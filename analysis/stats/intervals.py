"""From bootstrap replicates and the raters' variance to a 95% interval."""

from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np

from .arrays import Floats, Indices
from .results import tidy

MAX_UNDEFINED_SHARE = 0.05
ROUNDING_DUST = 1e-12


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    standard_error: float

    def p_value(self, value: float) -> float:
        """Two-sided normal p for z = value / SE."""
        return erfc(abs(value) / self.standard_error / sqrt(2))


@dataclass(frozen=True)
class NoInterval:
    reason: str


OFTEN_UNDEFINED = NoInterval("the figure is undefined in over 5% of the resamples")


def percentile_intervals(
    values: Floats, replicates: Floats, rater_variances: Floats, bounds: tuple[float, float]
) -> list[Interval | NoInterval]:
    """[θ − g(θ − lo), θ + g(hi − θ)] for each value θ and its column of replicates, clipped to `bounds`.

    lo, hi and V are the replicates' 2.5% and 97.5% quantiles and variance; g = √(1 + R/V); SE = √(V + R).
    """
    ordered = np.sort(np.ascontiguousarray(replicates.T))  # undefined replicates go last
    defined = np.full(len(ordered), ordered.shape[1])
    variances = ordered.var(axis=1)
    for row in np.flatnonzero(np.isnan(variances)):
        defined[row] = np.count_nonzero(~np.isnan(ordered[row]))
        variances[row] = ordered[row, : defined[row]].var() if defined[row] else 0
    is_usable = 1 - defined / ordered.shape[1] <= MAX_UNDEFINED_SHARE + ROUNDING_DUST
    lows, highs = _quantile(ordered, defined, 0.025), _quantile(ordered, defined, 0.975)
    columns = zip(*(column.tolist() for column in (values, lows, highs, variances, rater_variances)), strict=True)
    return [
        _widened(value, lo, hi, variance, raters, bounds) if usable else OFTEN_UNDEFINED
        for usable, (value, lo, hi, variance, raters) in zip(is_usable, columns, strict=True)
    ]


def _quantile(ordered: Floats, defined: Indices, level: float) -> Floats:
    # Equal to np.nanquantile, which takes many times longer than the sort.
    position, rows = level * (defined - 1), np.arange(len(ordered))
    below = position.astype(np.intp)
    quantile: Floats = ordered[rows, below] + (position - below) * (ordered[rows, below + 1] - ordered[rows, below])
    return quantile


def _widened(
    value: float, lo: float, hi: float, variance: float, rater_variance: float, bounds: tuple[float, float]
) -> Interval | NoInterval:
    if sqrt(variance) < ROUNDING_DUST:
        return NoInterval("every resample gives the same value")
    stretch = sqrt(1 + rater_variance / variance)
    low, high = (tidy(min(max(value + stretch * (end - value), bounds[0]), bounds[1])) for end in (lo, hi))
    return Interval(low, high, sqrt(variance + rater_variance))
