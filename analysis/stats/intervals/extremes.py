"""An interval for a share of none or of all, which no resample can move."""

from dataclasses import replace

from analysis.stats.intervals.percentiles import NEVER_VARIES
from analysis.stats.results import Estimate, tidy

TAIL = 0.025
UNMOVED = f"No interval: {NEVER_VARIES.reason}."


def bounded_if_extreme(estimate: Estimate, *, top: float = 1, trials: int | None = None) -> Estimate:
    """Gives a figure that is 0 or `top` in every resample Clopper and Pearson's exact interval.

    Its trials are its scenarios, unless fewer are given. Any other estimate comes back as it is.
    """
    if estimate.value not in (0, top) or UNMOVED not in estimate.note:
        return estimate
    reach = top * (1 - TAIL ** (1 / (trials or estimate.scenarios)))
    low, high = (0, reach) if estimate.value == 0 else (top - reach, top)
    return replace(estimate, low=tidy(low), high=tidy(high), note=estimate.note.replace(UNMOVED, "").strip())
