"""Turn statistics into figures: a value, an interval where one can be trusted, and a note on what is missing."""

from collections.abc import Iterator, Sequence

import numpy as np

from .answers import Tally
from .arrays import Floats
from .bootstrap import Totals, resample_totals
from .counts import has_answers
from .intervals import Interval, NoInterval, percentile_intervals
from .jackknife import RaterJackknife
from .results import Estimate, Figure, tidy
from .statistic import Metric, Statistic

MIN_SCENARIOS = 10
AMPLE_SCENARIOS = 30
MIN_RATERS = 10


def estimate_figures(statistics: Sequence[Statistic], tally: Tally, seed: int) -> Iterator[Figure]:
    """A figure for each metric, or for each of its options, in the order given."""
    rater = tally.human_answers.rater
    jackknife = None if rater is None else RaterJackknife(tally, rater)
    for statistic, totals in zip(statistics, resample_totals(statistics, tally, seed), strict=True):
        if reason := _why_no_data(statistic):
            estimates = [[Estimate(None, note=reason)] * _size(metric, tally) for metric in statistic.metrics]
        else:
            estimates = list(_estimates(statistic, totals, tally, jackknife))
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


def _estimates(
    statistic: Statistic, totals: Totals, tally: Tally, jackknife: RaterJackknife | None
) -> Iterator[list[Estimate]]:
    # A comparison is only as sure as its thinner side: 450 human scenarios do not make up for a model's 6.
    scenarios = min(tally.scenarios_among(statistic.items & has_answers(table)) for table in statistic.tables)
    rater_variances, rater_caveat = _rater_variances(statistic, totals, tally, jackknife)
    too_narrow = f"With only {scenarios} scenarios the interval tends to be too narrow."
    interval_caveat = _sentences(rater_caveat, too_narrow if scenarios < AMPLE_SCENARIOS else "")
    n = statistic.n
    for metric, rater_variance in zip(statistic.metrics, rater_variances, strict=True):
        values = metric.evaluate(totals.observed)[0]
        if np.isnan(values).any():
            yield [Estimate(None, n=n, note=metric.why_undefined)] * len(values)
            continue
        if metric.library_value is not None:
            values = np.array([metric.library_value])
        intervals: Sequence[Interval | NoInterval]
        if scenarios < MIN_SCENARIOS:
            intervals = [NoInterval(f"it needs {MIN_SCENARIOS} scenarios, and this figure has {scenarios}")] * len(
                values
            )
        else:
            intervals = percentile_intervals(values, metric.evaluate(totals.resampled), rater_variance, metric.bounds)
        yield [
            _estimate(metric, tidy(value), interval, n, statistic.caveat, interval_caveat)
            for value, interval in zip(values, intervals, strict=True)
        ]


def _rater_variances(
    statistic: Statistic, totals: Totals, tally: Tally, jackknife: RaterJackknife | None
) -> tuple[list[Floats], str]:
    """R for each metric, and the caveat that applies if it had to be taken as 0."""
    zeros = [np.zeros(_size(metric, tally)) for metric in statistic.metrics]
    if statistic.people is None:
        return zeros, ""
    if jackknife is None:
        return zeros, "The interval holds for these raters only, as it is not known who gave which answer."
    if jackknife.raters_among(statistic.items) < MIN_RATERS:
        return zeros, f"The interval holds for these raters only, as there are fewer than {MIN_RATERS}."
    return jackknife.variances(statistic, totals.observed), ""


def _estimate(
    metric: Metric, value: float, interval: Interval | NoInterval, n: int, caveat: str, interval_caveat: str
) -> Estimate:
    if isinstance(interval, NoInterval):
        return Estimate(value, n=n, note=_sentences(caveat, f"No interval: {interval.reason}."))
    is_lopsided = not interval.low <= value <= interval.high
    lopsided = "Resampling is biased here, so the interval misses the estimate." if is_lopsided else ""
    p = interval.p_value(value) if metric.tested_against_zero else None
    return Estimate(value, interval.low, interval.high, n, p, _sentences(caveat, interval_caveat, lopsided))


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
