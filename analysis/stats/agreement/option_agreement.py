"""Agreement among people on one option at a time (chosen or not), and on its strength among those who chose it."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slow submodules only when they are used
from scipy.special import expit, logit

from analysis.stats.arrays import Floats, Integers, Tables, ratio

LOGISTIC_VARIANCE = np.pi**2 / 3
MAX_VARIANCE = 60.0
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(41)
WEIGHTS /= WEIGHTS.sum()


@dataclass(frozen=True)
class OptionAgreement:
    """Agreement on whether an option is chosen, over the units with at least `least` answers.

    Scores hold two tables, answers and yeses.
    """

    least: int = 2

    def terms(self, people: Tables) -> Tables:
        counted = people[0] >= self.least
        n, yeses = people[0] * counted, people[1] * counted
        share = np.nan_to_num(ratio(yeses, n))
        within = share * (n - yeses)
        mismatches = np.nan_to_num(ratio(2 * within, n - 1))
        return [counted.astype(np.float64), share, mismatches, n, n * n, yeses, within]

    @staticmethod
    def formula(*totals: Floats) -> dict[str, Floats]:
        """AC1 = (pa − pe) / (1 − pe) with pe = 2p(1 − p), and ICC(1,1) of the 0/1 answers."""
        units, shares, mismatches, answers, squared_sizes, yeses, within = totals
        rate = ratio(shares, units)
        chance = 2 * rate * (1 - rate)
        between = ratio(ratio(yeses * (answers - yeses), answers) - within, units - 1)
        inside = ratio(within, answers - units)
        typical_size = ratio(answers - ratio(squared_sizes, answers), units - 1)
        return {
            "option_rate": rate,
            "option_ac1": (1 - ratio(mismatches, units) - chance) / (1 - chance),
            "option_icc": ratio(between - inside, between + (typical_size - 1) * inside),
        }


@dataclass(frozen=True)
class StrengthAgreement:
    """Gwet's AC2 with weights 1 − ((i − j) / (q − 1))². Scores hold one table of counts for each of the q levels."""

    level_count: int

    @property
    def weights(self) -> Floats:
        positions = np.arange(float(self.level_count))
        return 1 - np.square((positions[:, None] - positions) / (self.level_count - 1))

    def terms(self, people: Tables) -> Tables:
        counts = np.array(people)
        n = counts.sum(axis=0)
        matches = (np.tensordot(self.weights, counts, 1) * counts).sum(axis=0) - n
        match_chance = np.nan_to_num(ratio(matches, n * (n - 1)))
        shares = np.nan_to_num(ratio(counts, n))
        return [(n >= 2).astype(np.float64), match_chance, *shares]

    def formula(self, units: Floats, matches: Floats, *shares: Floats) -> dict[str, Floats]:
        prevalence = ratio(np.array(np.broadcast_arrays(*shares)), sum(shares, start=0 * units))
        scale = self.weights.sum() / (self.level_count * (self.level_count - 1))
        chance = scale * (prevalence * (1 - prevalence)).sum(axis=0)
        return {"strength_ac2": ratio(ratio(matches, units) - chance, 1 - chance)}


def logistic_icc(unit: Integers, rater: Integers, chosen: Floats) -> float | None:
    """The ICC of a logistic model with crossed random intercepts: σ²_unit / (σ²_unit + σ²_rater + π²/3).

    The model is fitted to three frequencies: of a yes, of two yeses on one unit, and of two yeses by one rater.
    That is consistent, takes milliseconds, and lacks the Laplace approximation's bias on rare options.
    None with fewer than two yeses or noes, or when no unit has two answers.
    """
    rate = float(chosen.mean()) if len(chosen) else 0
    if min(rate, 1 - rate) * len(chosen) < 1.5:
        return None
    on_unit = _pair_correlation(unit, chosen)
    if on_unit is None:
        return None
    by_rater = _pair_correlation(rater, chosen) or 0

    def misfit(parameters: Floats) -> list[float]:
        intercept, unit_variance, rater_variance = parameters
        effects = np.sqrt(unit_variance) * NODES[:, None] + np.sqrt(rater_variance) * NODES
        chance = expit(intercept + effects)
        mean = WEIGHTS @ chance @ WEIGHTS
        given_unit, given_rater = chance @ WEIGHTS - mean, WEIGHTS @ chance - mean
        return [
            logit(mean) - logit(rate),
            WEIGHTS @ given_unit**2 / (mean * (1 - mean)) - on_unit,
            WEIGHTS @ given_rater**2 / (mean * (1 - mean)) - by_rater,
        ]

    bounds = ([-30, 0, 0], [30, MAX_VARIANCE, MAX_VARIANCE])
    fit = scipy.optimize.least_squares(misfit, [logit(rate), 0.5, 0.5], bounds=bounds, method="dogbox")
    _, unit_variance, rater_variance = fit.x
    return round(float(unit_variance / (unit_variance + rater_variance + LOGISTIC_VARIANCE)), 6)


def _pair_correlation(group: Integers, chosen: Floats) -> float | None:
    """The correlation between two answers of one group. It is at least 0, as the model can give no less."""
    sizes, yeses, rate = np.bincount(group), np.bincount(group, chosen), chosen.mean()
    pairs = sizes @ (sizes - 1)
    if not pairs:
        return None
    covariance = (yeses @ (yeses - 1) - 2 * rate * (yeses @ (sizes - 1))) / pairs + rate**2
    return max(0.0, float(covariance / (rate * (1 - rate))))
