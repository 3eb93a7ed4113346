"""From bootstrap replicates and the raters' variance to a 95% interval."""

from dataclasses import dataclass
from math import erfc, isnan, sqrt

import numpy as np

from analysis.stats.arrays import Floats, row_dots, row_sums
from analysis.stats.results import tidied, tidy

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
            summaries[:, row] = _summaries(ordered[row : row + 1, ~is_undefined])[:, 0]
    quantiles, variances = summaries[:2], summaries[2]
    varies = np.sqrt(variances) >= ROUNDING_DUST
    stretch = np.sqrt(1 + rater_variances / np.where(varies, variances, 1))
    lows, highs = tidied((values + stretch * (quantiles - values)).clip(*bounds)).tolist()
    errors = np.sqrt(variances + rater_variances).tolist()
    return [
        Interval(low, high, error) if has_interval else OFTEN_UNDEFINED if isnan(error) else NEVER_VARIES
        for low, high, error, has_interval in zip(lows, highs, errors, varies.tolist(), strict=True)
    ]


def _summaries(ordered: Floats) -> Floats:
    """lo, hi and V, with a column for each row."""
    deviations = ordered - (row_sums(ordered) / ordered.shape[1])[:, None]
    variances = row_dots(deviations, deviations) / ordered.shape[1]
    return np.array([_quantile(ordered, 0.025), _quantile(ordered, 0.975), variances], dtype=np.float64)


def _quantile(ordered: Floats, level: float) -> Floats:
    # Equal to np.quantile, which takes several times longer than the sort.
    below, fraction = divmod(level * (ordered.shape[1] - 1), 1)
    quantile: Floats = ordered[:, int(below)] * (1 - fraction) + ordered[:, int(below) + 1] * fraction
    return quantile


def stretched(value: float, lo: float, hi: float, stretch: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """The ends of an interval, `stretch` times as far from its value and within `bounds`."""
    low = tidy(min(max(value + stretch * (lo - value), bounds[0]), bounds[1]))
    high = tidy(min(max(value + stretch * (hi - value), bounds[0]), bounds[1]))
    return low, high
