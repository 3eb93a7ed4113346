"""A source's gap from people on fixed items, with an interval over raters and samples.

A model may have one sample an item, or samples that all agree, and an answer may be one that almost nobody gives.
A t test cries wolf in each case. So a gap's p is the larger of two: the t test's, which allows for raters who answer
several items, and one that deals each item's answers out afresh, which holds at any size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import sqrt

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit

from analysis.stats.arrays import Floats, Integers
from analysis.stats.designs.effects import BORROWED_ANSWERS, DUST
from analysis.stats.results import Estimate, tidy
from analysis.stats.wilson import wilson_share

TILTS = np.geomspace(1 / 16, 64, 41)  # around the best tilt for normal answers. Each gives a valid bound.
THESE_ITEMS = "The interval is over raters and samples, so it holds for these items only."
NO_SPREAD = "No interval: the answers do not vary, or are too few to show how much they do."


@dataclass(frozen=True)
class ItemAnswers:
    """One source's answers to one item, as 0 and 1 for a share. Only people have a `rater`."""

    values: Floats
    rater: Integers | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return float(self.values.sum()) / len(self)

    @property
    def deviations(self) -> Floats:
        return self.values - self.mean

    @property
    def spread(self) -> float:
        """The unbiased variance of one answer, or 0 if there is only one."""
        return float(self.deviations @ self.deviations) / max(1, len(self) - 1)


Pairs = Sequence[tuple[ItemAnswers, ItemAnswers]]  # for each item, people's answers and the other source's


def share_on_item(answers: ItemAnswers) -> Estimate:
    return wilson_share(float(answers.values.sum()), len(answers))


def mean_on_item(answers: ItemAnswers, bounds: tuple[float, float]) -> Estimate:
    count, mean = len(answers), answers.mean
    if answers.spread < DUST:
        return Estimate(tidy(mean), n=count, note=NO_SPREAD)
    reach = float(stdtrit(count - 1, 0.975)) * sqrt(answers.spread / count)
    return Estimate(tidy(mean), tidy(max(bounds[0], mean - reach)), tidy(min(bounds[1], mean + reach)), count)


def gap_on_items(pairs: Pairs, *, is_share: bool, span: float) -> Estimate:
    """The other source's share or mean minus people's, averaged over the items. `n` counts the other's answers."""
    gap = sum(other.mean - people.mean for people, other in pairs) / len(pairs)
    count = sum(len(other) for _, other in pairs)
    variance, freedom = _by_rater([people for people, _ in pairs], is_share=is_share)
    if pairs[0][1].rater is None:
        own_variance, own_freedom = _by_sample(pairs, is_share=is_share)
    else:
        own_variance, own_freedom = _by_rater([other for _, other in pairs], is_share=is_share)
    error, freedom = sqrt(variance + own_variance) / len(pairs), min(freedom, own_freedom)
    p = _exact_share_p(pairs) if is_share else _bounded_mean_p(pairs)
    if error < DUST or freedom < 1:
        return Estimate(tidy(gap), n=count, p=p if freedom else None, note=NO_SPREAD)
    if len(pairs) > 1:  # on one item, no rater answers twice
        p = max(p, 2 * float(stdtr(freedom, -abs(gap) / error)))
    reach = float(stdtrit(freedom, 0.975)) * error
    return Estimate(tidy(gap), tidy(max(-span, gap - reach)), tidy(min(span, gap + reach)), count, p, THESE_ITEMS)


def _by_rater(items: Sequence[ItemAnswers], *, is_share: bool) -> tuple[float, float]:
    """The variance of the sum of the items' means when whole raters are left out, and its degrees of freedom."""
    raters = np.concatenate([item.rater for item in items if item.rater is not None])
    pulls = np.concatenate([item.deviations / sqrt(len(item) * max(1, len(item) - 1)) for item in items])
    by_rater = np.bincount(raters, pulls)
    variance = float(by_rater @ by_rater)
    if is_share:
        variance += sum(max(0, _smoothed_spread(item, len(items)) - item.spread) / len(item) for item in items)
    return variance, int(np.count_nonzero(np.bincount(raters))) - 1


def _by_sample(pairs: Pairs, *, is_share: bool) -> tuple[float, float]:
    """The same for a model. Samples may agree by luck, so their spread is raised towards people's."""
    own = sum(model.spread / len(model) for _, model in pairs)
    as_people = sum(people.spread / len(model) for people, model in pairs)
    if is_share:
        smoothed = sum(_smoothed_spread(model, len(pairs)) / len(model) for _, model in pairs)
        return max(own, as_people, smoothed), np.inf
    freedom = sum(len(model) - 1 for _, model in pairs)
    borrowed = BORROWED_ANSWERS / (BORROWED_ANSWERS + freedom)
    return max(own, borrowed * as_people + (1 - borrowed) * own), freedom + BORROWED_ANSWERS if freedom else np.inf


def _smoothed_spread(answers: ItemAnswers, item_count: int) -> float:
    """p(1 − p) once two answers of each kind have been shared out among the items, so that it is never 0."""
    share = (float(answers.values.sum()) + 2 / item_count) / (len(answers) + 4 / item_count)
    return share * (1 - share)


def _exact_share_p(pairs: Pairs) -> float:
    """Fisher's exact test, stratified by item: the chance of a count for the other source that is no likelier."""
    chances = reduce(np.convolve, (_dealt_chances(people, other) for people, other in pairs))
    observed = round(sum(float(other.values.sum()) for _, other in pairs))
    return min(1.0, float(chances[chances <= chances[observed] * (1 + 1e-7)].sum()))


def _dealt_chances(people: ItemAnswers, other: ItemAnswers) -> Floats:
    """The chance that the other source holds 0, 1, 2… of an item's ones, if all its answers are dealt at random."""
    ones = round(float(people.values.sum() + other.values.sum()))
    zeros = len(people) + len(other) - ones
    held = np.arange(min(ones, len(other)) + 1)
    ways = (held, ones - held, len(other) - held, zeros - len(other) + held)
    logs = -sum(gammaln(np.maximum(count + 1, 0)) for count in ways)  # −∞ where the zeros would not go round
    chances: Floats = np.exp(logs - np.max(logs))
    chances /= chances.sum()
    return chances


def _bounded_mean_p(pairs: Pairs) -> float:
    """Chernoff's bound on so large a gap in means, if both sides drew from each item's answers pooled."""
    gap = sum(other.mean - people.mean for people, other in pairs)
    pools = [ItemAnswers(np.concatenate([people.values, other.values])) for people, other in pairs]
    sizes = [(len(people), len(other)) for people, other in pairs]
    variance = sum(
        pool.spread * (1 / raters + 1 / samples) for pool, (raters, samples) in zip(pools, sizes, strict=True)
    )
    if variance < DUST**2:
        return 1
    tilts = TILTS * gap / variance
    exponents = -tilts * gap
    for pool, (raters, samples) in zip(pools, sizes, strict=True):
        values, counts = np.unique(pool.deviations, return_counts=True)
        for size, sign in ((samples, 1), (raters, -1)):
            powers = np.outer(sign * tilts / size, values)
            largest = powers.max(axis=1)
            exponents += size * (largest + np.log(np.exp(powers - largest[:, None]) @ counts / len(pool)))
    return min(1.0, 2 * float(np.exp(exponents.min())))
