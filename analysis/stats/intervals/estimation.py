"""Turn statistics into figures: a value, an interval where one can be trusted, and a note on what is missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.answers import Tally
from analysis.stats.arrays import Floats
from analysis.stats.counts import has_answers
from analysis.stats.intervals.bootstrap import Totals, resample_totals
from analysis.stats.intervals.bounds import NEVER_VARIES, ROUNDING_DUST, Interval, NoInterval, percentile_intervals
from analysis.stats.intervals.few_raters import MIN_RATERS as MIN_RATERS
from analysis.stats.intervals.few_raters import RaterSpread, allow_for_few_raters
from analysis.stats.intervals.jackknife import RaterJackknife
from analysis.stats.results import HUMAN, Estimate, Figure, tidy
from analysis.stats.statistic import Metric, Statistic

MIN_SCENARIOS = 10
AMPLE_SCENARIOS = 30
FEW_RATERS = "The interval holds for these raters only, as they are too few to show how much raters differ."
UNKNOWN_RATERS = "The interval holds for these raters only, as it is not known who gave which answer."
MOST_TERMS_AT_ONCE = 2_500

Jackknives = dict[str, RaterJackknife]  # by source


def estimate_figures(statistics: Sequence[Statistic], tally: Tally, seed: int) -> Iterator[Figure]:
    """A figure for each metric, or for each of its options, in the order given."""
    jackknives = _jackknives(tally)
    for statistic, totals in _with_totals(statistics, tally, seed):
        if reason := _why_no_data(statistic):
            estimates = [[Estimate(None, note=reason)] * _size(metric, tally) for metric in statistic.metrics]
        else:
            estimates = list(_estimates(statistic, totals, tally, jackknives))
        for metric, per_option in zip(statistic.metrics, estimates, strict=True):
            for option, estimate in enumerate(per_option):
                yield Figure(metric.name, statistic.source, option if metric.per_option else None, estimate)


def _with_totals(statistics: Sequence[Statistic], tally: Tally, seed: int) -> Iterator[tuple[Statistic, Totals]]:
    """Resamples as many statistics at once as keep the replicates small."""
    batches: list[list[Statistic]] = []
    for statistic in statistics:
        if not batches or sum(one.width for one in (*batches[-1], statistic)) > MOST_TERMS_AT_ONCE:
            batches.append([])
        batches[-1].append(statistic)
    for batch in batches:
        yield from zip(batch, resample_totals(batch, tally, seed), strict=True)


def _size(metric: Metric, tally: Tally) -> int:
    return int(tally.people.shape[1]) if metric.per_option else 1


def _why_no_data(statistic: Statistic) -> str:
    if statistic.people is not None and not has_answers(statistic.people).any():
        return "No person has answered this question."
    if statistic.model is not None and not has_answers(statistic.model).any():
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
    sides = [] if statistic.people is None else [HUMAN]
    sides += [statistic.source] if statistic.source in tally.cohort_answers else []
    by_side = [jackknives[side].spreads(statistic, totals.observed) for side in sides if side in jackknives]
    footing = Footing(statistic.n, scenarios, statistic.caveat, UNKNOWN_RATERS if len(by_side) < len(sides) else "")
    for metric, *spreads in zip(statistic.metrics, *by_side, strict=True):
        values = metric.evaluate(totals.observed)[0]
        if np.isnan(values).any():
            yield [Estimate(None, n=footing.n, note=metric.why_undefined)] * len(values)
            continue
        if metric.library_value is not None:
            values = np.array([metric.library_value])
        replicates, footings = metric.evaluate(totals.resampled), [footing] * len(values)
        yield with_intervals(values, replicates, spreads, footings, metric.bounds, is_tested=metric.tested_against_zero)


def with_intervals(
    values: Floats,
    replicates: Floats,
    spreads: Sequence[RaterSpread],
    footings: Sequence["Footing"],
    bounds: tuple[float, float],
    *,
    is_tested: bool,
) -> list[Estimate]:
    """An estimate for each value and its column of replicates. `spreads` has an entry for each side that is people."""
    added = sum((spread.added for spread in spreads), start=np.zeros(len(values)))
    intervals = allow_for_few_raters(values, percentile_intervals(values, replicates, added, bounds), spreads, bounds)
    is_unmeasured = np.zeros(len(values), dtype=bool)
    for spread in spreads:
        is_unmeasured |= spread.is_unmeasured
        # A few raters who differ alike on every item leave no interval to widen.
        if (is_doubtful := (spread.raters < MIN_RATERS) & (spread.between > ROUNDING_DUST)).any():
            is_unmeasured |= is_doubtful & [interval == NEVER_VARIES for interval in intervals]
    fewest = np.min([spread.raters for spread in spreads], axis=0).tolist() if spreads else [None] * len(values)
    return [
        footing.estimate(value, interval, is_tested=is_tested, raters=raters, is_for_these_raters_only=is_only)
        for footing, value, interval, raters, is_only in zip(
            footings, values.tolist(), intervals, fewest, is_unmeasured.tolist(), strict=True
        )
    ]


@dataclass(frozen=True)
class Footing:
    """What a figure rests on, which decides whether it gets an interval and what its note says."""

    n: int
    scenarios: int
    caveat: str = ""
    rater_caveat: str = ""

    def estimate(
        self,
        value: float,
        interval: Interval | NoInterval,
        *,
        is_tested: bool,
        raters: float | None = None,
        is_for_these_raters_only: bool = False,
    ) -> Estimate:
        value, n, scenarios = tidy(value), self.n, self.scenarios
        if scenarios < MIN_SCENARIOS:
            interval = NoInterval(f"it needs {MIN_SCENARIOS} scenarios, and this figure has {scenarios}")
        if isinstance(interval, NoInterval):
            note = _sentences(self.caveat, f"No interval: {interval.reason}.")
            return Estimate(value, None, None, n, None, note, scenarios, raters, is_for_these_raters_only)
        notes = [self.caveat, self.rater_caveat]
        if is_for_these_raters_only:
            notes.append(FEW_RATERS)
        elif raters is not None and round(raters) < MIN_RATERS:
            notes.append(_on_few_raters(raters))
        if scenarios < AMPLE_SCENARIOS:
            notes.append(f"With only {scenarios} scenarios the interval tends to be too narrow.")
        if not interval.low <= value <= interval.high:
            notes.append("Resampling is biased here, so the interval misses the estimate.")
        p = interval.p_value(value) if is_tested and not is_for_these_raters_only else None
        note = _sentences(*notes)
        return Estimate(value, interval.low, interval.high, n, p, note, scenarios, raters, is_for_these_raters_only)


def _on_few_raters(raters: float) -> str:
    count = f"{raters:.0f} raters" if raters.is_integer() else f"the equal of {raters:.1f} raters"
    return f"It rests on {count}, and the interval allows for their own leans."


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
