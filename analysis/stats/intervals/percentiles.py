"""From bootstrap replicates and the raters' variance to a 95% interval."""

from dataclasses import dataclass
from math import erfc, isnan, sqrt

import numpy as np

from analysis.stats.arrays import Floats, row_dots, row_sums
from analysis.stats.results import tidy

MAX_UNDEFINED_SHARE = 0.05
ROUNDING_DUST = 1e-12


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    standard_error: float
    p: float | None = None  # of its own figure, where the normal p would be too small

    def p_value(self, value: float) -> float:
        """Two-sided normal p for z = value / SE, unless it has one of its own."""
        return erfc(abs(value) / self.standard_error / sqrt(2)) if self.p is None else self.p


@dataclass(frozen=True)
class NoInterval:
    reason: str


OFTEN_UNDEFINED = NoInterval("the figure is undefined in over 5% of the resamples")
NEVER_VARIES = NoInterval("every resample gives the same value")


def percentile_intervals(
    values: Floats, replicates: Floats, rater_variances: Floats, bounds: tuple[float, float]
) -> list[Interval | NoInterval]:
    """The interval of each value θ from its column of replicates: [θ − g(θ − lo), θ + g(hi − θ)], within `bounds`.

    lo, hi and V are the replicates' 2.5% and 97.5% quantiles and variance; g = √(1 + R/V); SE = √(V + R).
    """
    ordered = np.array(replicates.T, order="C")
    ordered.sort()  # undefined replicates go last
    summaries = _summaries(ordered)
    for row in np.flatnonzero(np.isnan(ordered[:, -1])):
        is_undefined = np.isnan(ordered[row])
        if is_undefined.mean() <= MAX_UNDEFINED_SHARE:
            summaries[row] = _summaries(ordered[row : row + 1, ~is_undefined])[0]
    figures = zip(values.tolist(), summaries, rater_variances.tolist(), strict=True)
    return [_interval(value, *summary, rater_variance, bounds) for value, summary, rater_variance in figures]


def _summaries(ordered: Floats) -> list[tuple[float, float, float]]:
    """lo, hi and V of each row."""
    deviations = ordered - (row_sums(ordered) / ordered.shape[1])[:, None]
    variances = row_dots(deviations, deviations) / ordered.shape[1]
    lows, highs = _quantile(ordered, 0.025), _quantile(ordered, 0.975)
    return list(zip(lows.tolist(), highs.tolist(), variances.tolist(), strict=True))


def _quantile(ordered: Floats, level: float) -> Floats:
    # Equal to np.quantile, which takes several times longer than the sort.
    below, fraction = divmod(level * (ordered.shape[1] - 1), 1)
    quantile: Floats = ordered[:, int(below)] * (1 - fraction) + ordered[:, int(below) + 1] * fraction
    return quantile


def _interval(
    value: float, lo: float, hi: float, variance: float, rater_variance: float, bounds: tuple[float, float]
) -> Interval | NoInterval:
    if isnan(variance):
        return OFTEN_UNDEFINED
    if sqrt(variance) < ROUNDING_DUST:
        return NEVER_VARIES
    low, high = stretched(value, lo, hi, sqrt(1 + rater_variance / variance), bounds)
    return Interval(low, high, sqrt(variance + rater_variance))


def stretched(value: float, lo: float, hi: float, stretch: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """The ends of an interval, `stretch` times as far from its value and within `bounds`."""
    low = tidy(min(max(value + stretch * (lo - value), bounds[0]), bounds[1]))
    high = tidy(min(max(value + stretch * (hi - value), bounds[0]), bounds[1]))
    return low, high
