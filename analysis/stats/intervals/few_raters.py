"""Widens intervals and p-values when the spread between raters is itself known from only a few of them.

The variance of a figure is split into B, between raters, and the rest A. With J raters B has J − 1 degrees of
freedom, so the interval reaches √(z² A + t² B) to each side. This is Banerjee's rule. Satterthwaite's would take the
degrees of freedom from B itself, and so be boldest just when the raters happen to share a lean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from analysis.stats.arrays import Floats, Mask, chunks
from analysis.stats.intervals.percentiles import Interval, NoInterval, stretched

MIN_RATERS = 10
MANY_RATERS = 100  # from here on Student's t is as good as normal

Z_95 = 1.96
# The normal quantiles at which Student's are worked out. A p-value is interpolated between them.
Z_GRID = np.concatenate([np.arange(0, 6, 0.04), np.arange(6, 20.1, 0.5)])
AT_95 = int(np.abs(Z_GRID - Z_95).argmin())


@dataclass(frozen=True)
class RaterSpread:
    """What one set of people adds to the doubt about some figures. Each array has an entry for each figure.

    δ is the shift in a figure when one answer is left out, and Δ when all of one rater's are.
    """

    heads: Floats  # the number of raters
    raters: Floats  # the effective number
    by_rater: Floats  # Σ_raters (Σ δ)²
    by_visit: Floats  # Σ_raters Σ_scenarios (Σ δ)², which the bootstrap has counted already
    left_out: Floats  # Σ_raters (Δ − mean Δ)²; NaN if a Δ is undefined, and unused from MANY_RATERS on

    def columns(self, kept: slice) -> "RaterSpread":
        arrays = (self.heads, self.raters, self.by_rater, self.by_visit, self.left_out)
        return RaterSpread(*(by_figure[kept] for by_figure in arrays))

    @property
    def added(self) -> Floats:
        """R, the variance that raters add to the bootstrap's.

        It is 0 among a few raters, where one answer is too large a part of its item for the δ to add up to Δ.
        """
        return np.where(self.heads < MIN_RATERS, 0, np.maximum(0, self.by_rater - self.by_visit))

    @property
    def freedom(self) -> Floats:
        return np.maximum(1, self.raters - 1)

    @property
    def is_unmeasured(self) -> Mask:
        """Whether the figure needs every rater that it has, so that nothing shows how raters differ."""
        return np.isnan(self.left_out) & (self.raters < MANY_RATERS)

    @cached_property
    def between(self) -> Floats:
        """B, the variance by the jackknife that leaves out whole raters."""
        variance = np.fmax(self.left_out, 0) * self.freedom / (self.freedom + 1)
        return np.where(self.raters < MANY_RATERS, variance, 0)


def allow_for_few_raters(
    values: Floats,
    intervals: Sequence[Interval | NoInterval],
    spreads: Sequence[RaterSpread],
    bounds: tuple[float, float],
) -> list[Interval | NoInterval]:
    """Widen intervals that hold the variance V + R. They come back no narrower, and with a p-value of their own."""
    widened = list(intervals)
    betweens = [spread.between for spread in spreads]
    if not any(between.any() for between in betweens):
        return widened
    errors = np.array([one.standard_error if isinstance(one, Interval) else np.nan for one in intervals])
    unseen = sum(np.maximum(0, spread.between - spread.by_visit - spread.added) for spread in spreads)
    variance, all_between = errors**2 + unseen, np.sum(betweens, axis=0)
    needed = np.flatnonzero((all_between > 0) & ~np.isnan(errors))
    for part in chunks(len(needed), len(Z_GRID)):
        rows = needed[part]
        fitting = np.minimum(1, variance[rows] / all_between[rows])  # a jackknife can overstate the raters' part
        squared = np.outer(variance[rows] - fitting * all_between[rows], Z_GRID**2)
        for spread in spreads:
            squared += (fitting * spread.between[rows])[:, None] * _squared_quantiles(spread.freedom[rows])
        # How far the interval would reach to each side, at each level of Z_GRID.
        for row, reach in zip(rows.tolist(), np.sqrt(np.maximum(0, squared)), strict=True):
            old, value = intervals[row], float(values[row])
            assert isinstance(old, Interval)
            ends = stretched(value, old.low, old.high, reach[AT_95] / Z_95 / old.standard_error, bounds)
            p = 2 * float(ndtr(-np.interp(abs(value), reach, Z_GRID)))
            widened[row] = Interval(*ends, float(variance[row]) ** 0.5, p)
    return widened


def _squared_quantiles(freedom: Floats) -> Floats:
    """A row of t² on Z_GRID for each entry, which is rounded so that few rows need working out."""
    rounded, row = np.unique(np.where(freedom < 10, freedom.round(1), freedom.round()), return_inverse=True)
    return np.array([_squared_t(one) for one in rounded.tolist()])[row]


@lru_cache(maxsize=256)
def _squared_t(freedom: float) -> Floats:
    squares: Floats = np.square(stdtrit(freedom, ndtr(-Z_GRID)))
    return squares
