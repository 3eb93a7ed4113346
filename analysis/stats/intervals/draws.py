"""Figures with their replicates and their raters' shifts: all that an interval is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from analysis.stats.arrays import Floats, Indices, distinct
from analysis.stats.intervals.bootstrap import Totals
from analysis.stats.intervals.few_raters import MIN_RATERS
from analysis.stats.intervals.jackknife import Formula, Removals, Shifts, leave_out_raters
from analysis.stats.intervals.to_estimates import Footing, estimates_from
from analysis.stats.results import Estimate

SINGLE_PRECISION_DUST = 1e-5
FIRST_LOOK = 16  # replicates, which are enough to show that most figures vary


@dataclass(frozen=True)
class Draws:
    """Figures with their resamples. Two sets from one `Resampler` subtract to their paired differences."""

    values: Floats
    replicates: Floats  # figures × resamples
    shifts: list[Shifts]  # one for each set of people
    n: Floats
    scenarios: Indices
    has_few_raters: bool = False  # behind any of the figures
    dust: float = SINGLE_PRECISION_DUST  # replicates this close together differ only by rounding

    def __sub__(self, other: "Draws") -> "Draws":
        shifts = self.shifts + [one.negated() for one in other.shifts]
        if _share_a_rater(shifts):
            shifts = [reduce(Shifts.merged, shifts)]
        return replace(
            self,
            values=self.values - other.values,
            replicates=self.replicates - other.replicates,
            shifts=shifts,
            n=self.n + other.n,
            scenarios=np.minimum(self.scenarios, other.scenarios),
            has_few_raters=self.has_few_raters or other.has_few_raters,
        )

    def ranges(self) -> Floats:
        """For each figure, its largest replicate minus its smallest."""
        return _ranges(self.replicates)

    def estimates(
        self,
        why_undefined: str,
        *,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        is_tested: bool = False,
        caveat: str = "",
        has_unknown_raters: bool = False,
    ) -> list[Estimate]:
        """An estimate for each figure. `is_tested` adds a p against 0, and `caveat` opens the note."""
        sizes = list(zip(self.n.tolist(), self.scenarios.tolist(), strict=True))
        by_size = {
            (n, scenarios): Footing(round(n), scenarios, why_undefined, caveat, has_unknown_raters)
            for n, scenarios in set(sizes)
        }
        footings = [by_size[size] for size in sizes]
        spreads = [one.spread for one in self.shifts]
        return estimates_from(self.values, self._without_dust().T, spreads, footings, bounds, is_tested=is_tested)

    def _without_dust(self) -> Floats:
        """The replicates, with those of a figure that only rounding moves made equal."""
        if not self.dust:
            return self.replicates
        dust = self.dust * (1 + np.abs(self.values))
        is_constant = ~(_ranges(self.replicates[:, :FIRST_LOOK]) >= dust)
        is_constant[is_constant] = _ranges(self.replicates[is_constant]) < dust[is_constant]
        return np.where(is_constant[:, None], 0, self.replicates) if is_constant.any() else self.replicates


def draw_figures(
    formula: Formula,
    totals: Sequence[Totals],
    people: Iterable[Removals],
    *,
    n: Floats | int,
    scenarios: Indices | int,
    may_subtract: bool = False,
) -> dict[str, Draws]:
    """Work out a formula's figures on the data, on each replicate, and without each rating of each set of people.

    `n` and `scenarios` count what the figures rest on, all alike or each its own. To subtract two sets of figures
    takes a table of visits × figures, which is kept only if they `may_subtract`.
    """
    observed = [one.observed for one in totals]
    values = formula(*observed)
    by_side = [leave_out_raters(side, formula, observed, values, keeps_sums=may_subtract) for side in people]
    resampled = formula(*(one.resampled for one in totals))
    dust = SINGLE_PRECISION_DUST if totals[0].resampled.dtype == np.float32 else 0

    draws = {}
    for name, [value] in values.items():
        shifts = [side[name] for side in by_side]
        draws[name] = Draws(
            value,
            np.broadcast_to(resampled[name].T, (len(value), len(resampled[name]))),
            shifts,
            np.full(len(value), n, dtype=np.float64),
            np.full(len(value), scenarios, dtype=np.intp),
            has_few_raters=any(one.spread.heads.min() < MIN_RATERS for one in shifts),
            dust=dust,
        )
    return draws


def _ranges(replicates: Floats) -> Floats:
    ranges: Floats = np.fmax.reduce(replicates, axis=1) - np.fmin.reduce(replicates, axis=1)
    return ranges


def _share_a_rater(shifts: Sequence[Shifts]) -> bool:
    if not shifts:
        return False
    raters = np.concatenate([one.raters for one in shifts])
    return len(distinct(raters)) < len(raters)
