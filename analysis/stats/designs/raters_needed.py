"""How many raters it takes to detect an effect of a factor, or a gap on one item of a poll."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from analysis.stats.arrays import Floats, Indices, Mask, group_sums
from analysis.stats.designs.effects import FEWEST_SCENARIOS
from analysis.stats.designs.least_squares import LinearFit
from analysis.stats.intervals.few_raters import MIN_RATERS
from analysis.stats.power import SAFETY_MARGIN

MOST_RATERS = 10_000_000
# Without a pilot, as parts of the variance of one answer.
RATER_PART = 0.3  # a rater's own lean
SCENARIO_PART = 0.2  # a scenario's own level
SLOPE_PART = 0.04  # an effect differs between scenarios by 0.2 standard deviations
NOISIEST_SHARE = 0.25  # p(1 − p) at one half


@dataclass(frozen=True)
class EffectNoise:
    """The variance of an effect with N raters is `of_one_rater` / N + `of_scenarios`, in squared units of the goal."""

    of_one_rater: float
    of_scenarios: float
    scenarios: int

    def detectable(self, raters: int, *, power: float, alpha: float) -> float:
        """The smallest effect that so many raters detect."""
        freedom = (min(raters, self.scenarios) if self.scenarios >= FEWEST_SCENARIOS else raters) - 1
        errors = float(stdtrit(freedom, 1 - alpha / 2) + stdtrit(freedom, power))
        return errors * sqrt(SAFETY_MARGIN * (self.of_one_rater / raters + self.of_scenarios))

    def raters_needed(self, effect: float, *, power: float, alpha: float) -> int | None:
        """None if no number is enough, as the scenarios alone leave too much doubt."""
        counts = range(MIN_RATERS, MOST_RATERS)
        first = bisect_left(
            counts, True, key=lambda raters: self.detectable(raters, power=power, alpha=alpha) <= effect
        )
        return counts[first] if first < len(counts) else None


def assumed_noise(
    design: Floats, cell_of_item: Indices, scenario_of_item: Indices, is_between: Mask, ratings_each: int
) -> list[EffectNoise | None]:
    """For each term, in squared standard deviations, if every item gets as many ratings. None if it is confounded.

    `is_between` marks the terms of which a rater meets one level, so that their lean does not average out.
    """
    fit = LinearFit(design, cell_of_item, np.zeros((len(cell_of_item), 1)))
    of_one_rating = fit.unit_variances * len(cell_of_item)
    of_one_rater = of_one_rating / ratings_each * (1 + (ratings_each - 1) * RATER_PART * is_between)
    scenarios, weights = int(scenario_of_item.max()) + 1, fit.weights[cell_of_item]
    levels = np.square(group_sums(scenario_of_item, weights, scenarios)).sum(axis=0)
    slopes = np.square(group_sums(scenario_of_item, weights * design[cell_of_item], scenarios)).sum(axis=0)
    of_scenarios = (SCENARIO_PART * levels + SLOPE_PART * slopes) * (scenarios >= FEWEST_SCENARIOS)
    terms = zip(of_one_rater.tolist(), of_scenarios.tolist(), fit.is_estimable, strict=True)
    return [EffectNoise(rater, scenario, scenarios) if is_known else None for rater, scenario, is_known in terms]


def poll_precision(gap: float, *, power: float, alpha: float) -> float:
    """The most that 1/ratings + 1/samples may be on an item, to detect a gap in a share that is near one half."""
    errors = float(ndtri(1 - alpha / 2) + ndtri(power))
    return (gap / errors) ** 2 / (SAFETY_MARGIN * NOISIEST_SHARE)


def poll_ratings(precision: float, samples: int) -> int | None:
    """The ratings an item that reach that precision beside so many samples. None if no number does."""
    left = precision - 1 / samples
    return max(MIN_RATERS, ceil(1 / left)) if left > 1 / MOST_RATERS else None
