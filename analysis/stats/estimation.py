"""Turn statistics into figures: a value, an interval where one can be trusted, and a note on what is missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .answers import Tally
from .arrays import Floats
from .bootstrap import Totals, resample_totals
from .counts import has_answers
from .intervals import Interval, NoInterval, percentile_intervals
from .jackknife import RaterJackknife
from .results import HUMAN, Estimate, Figure, tidy
from .statistic import Metric, Statistic

MIN_SCENARIOS = 10
AMPLE_SCENARIOS = 30
MIN_RATERS = 10
FEW_RATERS = f"The interval holds for these raters only, as there are fewer than {MIN_RATERS}."

Jackknives = dict[str, RaterJackknife]  # by source


def estimate_figures(statistics: Sequence[Statistic], tally: Tally, seed: int) -> Iterator[Figure]:
    """A figure for each metric, or for each of its options, in the order given."""
    jackknives = _jackknives(tally)
    for statistic, totals in zip(statistics, resample_totals(statistics, tally, seed), strict=True):
        if reason := _why_no_data(statistic):
            estimates = [[Estimate(None, note=reason)] * _size(metric, tally) for metric in statistic.metrics]
        else:
            estimates = list(_estimates(statistic, totals, tally, jackknives))
        for metric, per_option in zip(statistic.metrics, estimates, strict=True):
            for option, estimate in enumerate(per_option):
                yield Figure(metric.name, statistic.source, option if metric.per_option else None, estimate)


def _size(metric: Metric, tally: Tally) -> int:
    return int(tally.people.shape[1]) if metric.per_option else 1


def _why_no_data(statistic: Statistic) -> str:
    if statistic.people is not None and not statistic.people.any():
        return "No person has answered this question."
    if statistic.model is not None and not statistic.model.any():
        return "The model has not answered this question."
    return "" if statistic.items.any() else statistic.why_no_items


def _jackknives(tally: Tally) -> Jackknives:
    return {
        source: RaterJackknife(tally, answers, answers.rater, is_compared=source != HUMAN)
        for source, answers in {HUMAN: tally.human_answers, **tally.cohort_answers}.items()
        if answers.rater is not None
    }


def _estimates(statistic: Statistic, totals: Totals, tally: Tally, jackknives: Jackknives) -> Iterator[list[Estimate]]:
    # A comparison is only as sure as its thinner side: 450 human scenarios do not make up for a model's 6.
    scenarios = min(tally.scenarios_among(statistic.items & has_answers(table)) for table in statistic.tables)
    rater_variances, rater_caveat = _rater_variances(statistic, totals, tally, jackknives)
    footing = Footing(statistic.n, scenarios, statistic.caveat, rater_caveat)
    for metric, rater_variance in zip(statistic.metrics, rater_variances, strict=True):
        values = metric.evaluate(totals.observed)[0]
        if np.isnan(values).any():
            yield [Estimate(None, n=footing.n, note=metric.why_undefined)] * len(values)
            continue
        if metric.library_value is not None:
            values = np.array([metric.library_value])
        intervals = percentile_intervals(values, metric.evaluate(totals.resampled), rater_variance, metric.bounds)
        yield [
            footing.estimate(value, interval, is_tested=metric.tested_against_zero)
            for value, interval in zip(values, intervals, strict=True)
        ]


def _rater_variances(
    statistic: Statistic, totals: Totals, tally: Tally, jackknives: Jackknives
) -> tuple[list[Floats], str]:
    """R for each metric, summed over the sides that are people, and the caveat that applies if one's is taken as 0."""
    variances, caveat = [np.zeros(_size(metric, tally)) for metric in statistic.metrics], ""
    sides = [] if statistic.people is None else [HUMAN]
    sides += [statistic.source] if statistic.source in tally.cohort_answers else []
    for side in sides:
        if side not in jackknives:
            caveat = "The interval holds for these raters only, as it is not known who gave which answer."
        elif jackknives[side].raters_among(statistic.items) < MIN_RATERS:
            caveat = FEW_RATERS
        else:
            variances = list(map(np.add, variances, jackknives[side].variances(statistic, totals.observed)))
    return variances, caveat


@dataclass(frozen=True)
class Footing:
    """What a figure rests on, which decides whether it gets an interval and what its note says."""

    n: int
    scenarios: int
    caveat: str = ""
    rater_caveat: str = ""

    def estimate(self, value: float, interval: Interval | NoInterval, *, is_tested: bool) -> Estimate:
        value, n, scenarios = tidy(value), self.n, self.scenarios
        if scenarios < MIN_SCENARIOS:
            interval = NoInterval(f"it needs {MIN_SCENARIOS} scenarios, and this figure has {scenarios}")
        if isinstance(interval, NoInterval):
            note = _sentences(self.caveat, f"No interval: {interval.reason}.")
            return Estimate(value, n=n, note=note, scenarios=scenarios)
        notes = [self.caveat, self.rater_caveat]
        if scenarios < AMPLE_SCENARIOS:
            notes.append(f"With only {scenarios} scenarios the interval tends to be too narrow.")
        if not interval.low <= value <= interval.high:
            notes.append("Resampling is biased here, so the interval misses the estimate.")
        p = interval.p_value(value) if is_tested else None
        return Estimate(value, interval.low, interval.high, n, p, _sentences(*notes), scenarios)


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
