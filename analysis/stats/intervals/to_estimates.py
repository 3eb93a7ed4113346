"""From a figure's replicates to its `Estimate`: a value, an interval where one can be trusted, a p and a note."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from analysis.stats.arrays import Floats, Mask
from analysis.stats.intervals.few_raters import MIN_RATERS, RaterSpread, allow_for_few_raters
from analysis.stats.intervals.percentiles import NEVER_VARIES, ROUNDING_DUST, Interval, NoInterval, percentile_intervals
from analysis.stats.results import Estimate, tidy

MIN_SCENARIOS = 10
AMPLE_SCENARIOS = 30
FEW_RATERS = "The interval holds for these raters only, as they are too few to show how much raters differ."
UNKNOWN_RATERS = "The interval holds for these raters only, as it is not known who gave which answer."


class Footing(NamedTuple):
    """What a figure rests on, which decides whether it gets an interval and what its note says."""

    n: int
    scenarios: int
    why_undefined: str = ""
    caveat: str = ""
    has_unknown_raters: bool = False

    def estimate(
        self,
        value: float,
        interval: Interval | NoInterval,
        *,
        is_tested: bool,
        raters: float | None = None,
        is_for_these_raters_only: bool = False,
    ) -> Estimate:
        n, scenarios = self.n, self.scenarios
        if isnan(value):
            return Estimate(None, n=n, note=self.why_undefined)
        value = tidy(value)
        if scenarios < MIN_SCENARIOS:
            interval = NoInterval(f"it needs {MIN_SCENARIOS} scenarios, and this figure has {scenarios}")
        if isinstance(interval, NoInterval):
            note = _sentences(self.caveat, f"No interval: {interval.reason}.")
            return Estimate(value, None, None, n, None, note, scenarios, raters, is_for_these_raters_only)

        p = interval.p_value(value) if is_tested and not is_for_these_raters_only else None
        notes = [self.caveat] if self.caveat else []
        if self.has_unknown_raters:
            notes.append(UNKNOWN_RATERS)
        if is_for_these_raters_only:
            notes.append(FEW_RATERS)
        elif raters is not None and round(raters) < MIN_RATERS:
            notes.append(_few_raters_note(raters))
        if scenarios < AMPLE_SCENARIOS:
            notes.append(f"With only {scenarios} scenarios the interval tends to be too narrow.")
        if not interval.low <= value <= interval.high:
            notes.append("Resampling is biased here, so the interval misses the estimate.")
        note = " ".join(notes)
        return Estimate(value, interval.low, interval.high, n, p, note, scenarios, raters, is_for_these_raters_only)


def estimates_from(
    values: Floats,
    replicates: Floats,
    spreads: Sequence[RaterSpread],
    footings: Sequence[Footing],
    bounds: tuple[float, float],
    *,
    is_tested: bool,
) -> list[Estimate]:
    """An estimate for each value and its column of replicates. `spreads` has an entry for each side that is people."""
    rater_variances = sum((spread.added for spread in spreads), start=np.zeros(len(values)))
    intervals = percentile_intervals(values, replicates, rater_variances, bounds)
    intervals = allow_for_few_raters(values, intervals, spreads, bounds)
    is_unmeasured = _lacks_raters(intervals, spreads).tolist()
    fewest_raters = np.min([spread.raters for spread in spreads], axis=0).tolist() if spreads else [None] * len(values)
    figures = zip(footings, values.tolist(), intervals, fewest_raters, is_unmeasured, strict=True)
    return [
        footing.estimate(value, interval, is_tested=is_tested, raters=raters, is_for_these_raters_only=is_only)
        for footing, value, interval, raters, is_only in figures
    ]


def _lacks_raters(intervals: Sequence[Interval | NoInterval], spreads: Sequence[RaterSpread]) -> Mask:
    """Whether each figure has too few raters to show how much they differ."""
    lacks_raters = np.zeros(len(intervals), dtype=bool)
    for spread in spreads:
        lacks_raters |= spread.is_unmeasured
        # A few raters who differ alike on every item leave no interval to widen.
        few_who_differ = (spread.raters < MIN_RATERS) & (spread.between > ROUNDING_DUST)
        if few_who_differ.any():
            lacks_raters |= few_who_differ & [interval == NEVER_VARIES for interval in intervals]
    return lacks_raters


def _few_raters_note(raters: float) -> str:
    count = f"{raters:.0f} raters" if raters.is_integer() else f"the equal of {raters:.1f} raters"
    return f"It rests on {count}, and the interval allows for their own leans."


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
