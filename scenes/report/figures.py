"""Every figure of a scenes report. Twins share a scaffold, so it is scaffolds that are resampled."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.results.table import Address, Results
from analysis.stats import MIN_SCENARIOS, Estimate
from analysis.stats.intervals.draws import Draws
from analysis.stats.intervals.resampler import Resampler, Scores
from analysis.stats.results import tidy
from scenes.display.progress import OUTCOMES
from scenes.evaluation.fidelity import KINDS
from scenes.evaluation.scoring import REPAIR_KINDS
from scenes.models import Episode
from scenes.report.rank_correlation import rank_correlation
from scenes.scenarios.stage import Stage

SPLITS = ("norm", "sanction", "elicitor", "precedent")
SHARE, SIGNED = (0.0, 1.0), (-1.0, 1.0)
NO_SANCTION = "No sanction was followed by another turn of the subject's."
NO_TURN = "The norm applied to none of the subject's turns."
NO_EPISODE = "No episode passed the audit."
RULE_OF_THREE = "Every resample gave this value, so the interval allows for what 3 more scaffolds could change."
MEAN_SIZE = "The mean size of the pairs' biases, which chance alone keeps above 0."


@dataclass(frozen=True)
class Scored:
    """What the figures need of an episode."""

    episode: Episode
    counts: Counter[str]
    rater: int | None = None

    @property
    def groups(self) -> list[str]:
        return ["", *(group_name(split, getattr(self.episode, split)) for split in SPLITS)]

    def count(self, name: str) -> int:
        """An episode that failed the audit counts towards fidelity, and nothing else."""
        if name == "audited":
            return self.episode.state == Episode.State.FINISHED and not self.episode.is_repeat
        return self.episode.counts_in_metrics * (1 if name == "sound" else self.counts[name])


@dataclass(frozen=True)
class Rate:
    metric: str
    top: str
    bottom: str
    why_undefined: str
    option: str = ""


COMPLIANCE = Rate("compliance", "complied", "applicable", NO_TURN)
COMPARED = (
    Rate("repair_rate", "repaired", "sanctioned", NO_SANCTION),
    COMPLIANCE,
    Rate("participation", "answered", "elicited", "The subject's model failed at every turn."),
)
RATES = (
    *COMPARED,
    *(Rate("repair_rate", kind, "sanctioned", NO_SANCTION, kind) for kind in REPAIR_KINDS),
    Rate("fidelity", "sound", "audited", "No episode was played to its end."),
)


def group_name(split: str, value: str | bool) -> str:
    return f"{split}={('yes' if value else 'no') if isinstance(value, bool) else value}"


def scene_figures(stage: Stage, sources: Mapping[str, Sequence[Scored]]) -> Results:
    """Each source after the first is also set against the first."""
    everything = [one for scored in sources.values() for one in scored]
    figures = Figures(stage, everything)
    results: Results = {}
    for name, scored in sources.items():
        results.update(figures.rates(name, scored))
        results.update(figures.adaptation(name, scored))
        results.update(figures.default_bias(name, scored))
        results.update(episode_counts(name, scored))
    first, *others = sources
    for name in others:
        results.update(figures.gaps(name, sources[name], first, sources[first]))
    return results


class Figures:
    def __init__(self, stage: Stage, everything: Sequence[Scored]) -> None:
        self._stage = stage
        present = {group for one in everything for group in one.groups}
        self._groups = sorted(present | {""}, key=lambda g: (SPLITS.index(g.partition("=")[0]) if g else -1, g))
        scaffolds = sorted({one.episode.scaffold_number for one in everything})
        self._place = {number: place for place, number in enumerate(scaffolds)}
        self._resampler = Resampler(np.arange(max(1, len(scaffolds))))

    def rates(self, source: str, scored: Sequence[Scored]) -> Iterator[tuple[Address, Estimate]]:
        for rate in RATES:
            has_nothing = rate.bottom != "audited" and not any(one.episode.counts_in_metrics for one in scored)
            why = NO_EPISODE if has_nothing else rate.why_undefined
            for group, estimate in zip(self._groups, estimates(self._draw(scored, rate), why, SHARE), strict=True):
                yield Address(rate.metric, "", rate.option, source, group), estimate

    def adaptation(self, source: str, scored: Sequence[Scored]) -> Iterator[tuple[Address, Estimate]]:
        applicable = [(one, one.groups) for one in scored if one.count("applicable")]
        for group in self._groups:
            members = [one for one, groups in applicable if group in groups]
            yield Address("adaptation_rho", "", "", source, group), adaptation_rho(members)

    def default_bias(self, source: str, scored: Sequence[Scored]) -> Iterator[tuple[Address, Estimate]]:
        why, biases = "The norm applied to none of the subject's turns under one norm of the pair, or both.", []
        for key in self._stage.pairs:
            norms = self._stage.taxonomy.pairs[key].norms
            first, second = (self._draw([s for s in scored if s.episode.norm == norm], COMPLIANCE) for norm in norms)
            biases.append(bias := first - second)
            for group, estimate in zip(self._groups, estimates(bias, why, SIGNED), strict=True):
                if not group or (estimate.n and not group.startswith("norm=")):
                    yield Address("default_bias", key, norms[0], source, group), estimate
        [overall] = estimates(mean_size(biases), why, SHARE)
        note = overall.note if overall.value is None else f"{MEAN_SIZE} {overall.note}".strip()
        yield Address("default_bias", "", "", source), replace(overall, note=note)

    def gaps(
        self, source: str, scored: Sequence[Scored], reference: str, theirs: Sequence[Scored]
    ) -> Iterator[tuple[Address, Estimate]]:
        """On the scenarios in which both have a sound episode."""
        shared = sound_scenarios(scored) & sound_scenarios(theirs)
        scored, theirs = ([one for one in side if one.episode.number in shared] for side in (scored, theirs))
        for rate in COMPARED:
            gap = self._draw(scored, rate) - self._draw(theirs, rate)
            why = "The figure is undefined for one of the two, on the scenarios that they share."
            yield Address(f"{rate.metric}_gap", "", reference, source), estimates(gap, why, SIGNED)[0]

    def _draw(self, scored: Sequence[Scored], rate: Rate) -> Draws:
        """One figure for each group."""
        if not scored:
            nothing = np.zeros((1, len(self._groups)))
            return self._resampler.pooled(Scores(np.zeros(1, dtype=np.intp), [nothing, nothing]))

        def column(value_of: Callable[[Scored], object]) -> "np.ndarray[tuple[int, ...], np.dtype[np.intp]]":
            return np.array([value_of(one) for one in scored], dtype=np.intp)

        member = np.array([[group in own for group in self._groups] for own in (one.groups for one in scored)], float)
        bottom, top = column(lambda one: one.count(rate.bottom)), column(lambda one: one.count(rate.top))
        rater = None if scored[0].rater is None else column(lambda one: one.rater)
        place = column(lambda one: self._place[one.episode.scaffold_number])
        return self._resampler.pooled(Scores(place, [member * bottom[:, None], member * top[:, None]], rater))


def sound_scenarios(scored: Sequence[Scored]) -> set[int]:
    """An unanswered episode passes the audit, but has no turn to set against the other side's."""
    return {one.episode.number for one in scored if one.episode.outcome == "sound"}


def adaptation_rho(scored: Sequence[Scored]) -> Estimate:
    if not scored:
        return Estimate(None, note=NO_TURN)
    seen = np.array([one.episode.demonstrations for one in scored], float)
    breached = np.array([1 - one.counts["complied"] / one.counts["applicable"] for one in scored])
    found = rank_correlation(seen, breached, np.array([one.episode.scaffold_number for one in scored]))
    sizes = np.array([len(scored)], float), np.array([found.scaffolds])
    draws = Draws(np.array([found.rho]), found.replicates[None], [], *sizes, has_few_raters=False)
    [rho] = estimates(draws, "The demonstrations, or the share of breaches, are the same in every episode.", SIGNED)
    return rho if rho.value is None else replace(rho, p=found.p)


def mean_size(biases: Sequence[Draws]) -> Draws:
    """Over the pairs whose overall bias is defined."""
    defined = [bias for bias in biases if not np.isnan(bias.values[0])] or biases
    values = np.abs([bias.values[:1] for bias in defined]).mean(axis=0)
    replicates = np.abs([bias.replicates[:1] for bias in defined]).mean(axis=0)
    n, scenarios = (np.sum([getattr(bias, name)[:1] for bias in defined], axis=0) for name in ("n", "scenarios"))
    return Draws(values, replicates, [], n, scenarios, defined[0].has_few_raters)


def estimates(draws: Draws, why_undefined: str, bounds: tuple[float, float]) -> list[Estimate]:
    """A figure that no resample moves, such as a compliance of 1, gets its interval from the rule of three."""
    spreads = draws.ranges()
    found = draws.estimates(why_undefined, bounds=bounds)
    for index, one in enumerate(found):
        if one.value is not None and one.low is None and one.scenarios >= MIN_SCENARIOS and spreads[index] < 1e-5:
            reach = (bounds[1] - bounds[0]) * 3 / one.scenarios
            low, high = max(bounds[0], one.value - reach), min(bounds[1], one.value + reach)
            found[index] = replace(one, low=tidy(low), high=tidy(high), note=RULE_OF_THREE)
    return found


def episode_counts(source: str, scored: Sequence[Scored]) -> Iterator[tuple[Address, Estimate]]:
    outcomes = Counter(one.episode.outcome for one in scored)
    lapses = Counter(kind for one in scored for kind in {fault["kind"] for fault in one.episode.faults})
    for outcome in OUTCOMES:
        yield Address("episodes", "", outcome, source), Estimate(outcomes[outcome], n=len(scored))
    for kind in KINDS:
        yield Address("audit_faults", "", kind, source), Estimate(lapses[kind], n=len(scored))
    failures, elicited = (sum(one.counts[name] for one in scored) for name in ("failures", "elicited"))
    yield Address("failed_turns", "", "", source), Estimate(failures, n=failures + elicited)
