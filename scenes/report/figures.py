"""Every figure of a scenes report. Twins share a scaffold, so it is scaffolds that are resampled."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.results.table import Address, Results
from analysis.stats import MIN_SCENARIOS, Estimate
from analysis.stats.intervals.draws import SINGLE_PRECISION_DUST, Draws
from analysis.stats.intervals.from_scores import Resampler, Scores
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
        """The whole, which has no name, and the episode's group in each split."""
        return ["", *(group_name(split, getattr(self.episode, split)) for split in SPLITS)]

    def count(self, name: str) -> int:
        """What it adds to a rate's top or bottom. One that failed the audit counts only towards fidelity."""
        if name == "audited":
            return self.episode.state == Episode.State.FINISHED and not self.episode.is_repeat
        if not self.episode.counts_in_metrics:
            return 0
        return 1 if name == "sound" else self.counts[name]


@dataclass(frozen=True)
class Rate:
    """A metric that is one of the episodes' counts divided by another."""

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
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return f"{split}={value}"


def group_order(group: str) -> tuple[int, str]:
    """Sorts the whole first, and then the groups of each split."""
    split = group.partition("=")[0]
    return (SPLITS.index(split) if group else -1), group


def scene_figures(stage: Stage, sources: Mapping[str, Sequence[Scored]]) -> Results:
    """Work out every source's figures. Each source after the first is also set against the first."""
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
    """Works out figures for any source, all on the same groups and the same resamples."""

    def __init__(self, stage: Stage, everything: Sequence[Scored]) -> None:
        self._stage = stage
        present = {group for one in everything for group in one.groups}
        self._groups = sorted(present | {""}, key=group_order)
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
        why = "The norm applied to none of the subject's turns under one norm of the pair, or both."
        biases = []
        for key in self._stage.pairs:
            norms = self._stage.taxonomy.pairs[key].norms
            bias = self._compliance_under(norms[0], scored) - self._compliance_under(norms[1], scored)
            biases.append(bias)
            for group, estimate in zip(self._groups, estimates(bias, why, SIGNED), strict=True):
                if not group or (estimate.n and not group.startswith("norm=")):
                    yield Address("default_bias", key, norms[0], source, group), estimate
        [overall] = estimates(mean_size(biases), why, SHARE)
        note = overall.note if overall.value is None else f"{MEAN_SIZE} {overall.note}".strip()
        yield Address("default_bias", "", "", source), replace(overall, note=note)

    def gaps(
        self, source: str, scored: Sequence[Scored], reference: str, theirs: Sequence[Scored]
    ) -> Iterator[tuple[Address, Estimate]]:
        """A source's rates minus the reference's, on the scenarios in which both have a sound episode."""
        shared = sound_scenarios(scored) & sound_scenarios(theirs)
        scored = [one for one in scored if one.episode.number in shared]
        theirs = [one for one in theirs if one.episode.number in shared]
        for rate in COMPARED:
            gap = self._draw(scored, rate) - self._draw(theirs, rate)
            why = "The figure is undefined for one of the two, on the scenarios that they share."
            yield Address(f"{rate.metric}_gap", "", reference, source), estimates(gap, why, SIGNED)[0]

    def _compliance_under(self, norm: str, scored: Sequence[Scored]) -> Draws:
        return self._draw([one for one in scored if one.episode.norm == norm], COMPLIANCE)

    def _draw(self, scored: Sequence[Scored], rate: Rate) -> Draws:
        """Draw a rate, with one figure for each group."""
        if not scored:
            nothing = np.zeros((1, len(self._groups)))
            return self._resampler.pooled(Scores(np.zeros(1, dtype=np.intp), [nothing, nothing]))

        is_member = np.zeros((len(scored), len(self._groups)))
        for row, one in enumerate(scored):
            own_groups = one.groups
            is_member[row] = [group in own_groups for group in self._groups]
        bottom = np.array([one.count(rate.bottom) for one in scored])
        top = np.array([one.count(rate.top) for one in scored])
        rater = None if scored[0].rater is None else np.array([one.rater for one in scored], dtype=np.intp)
        place = np.array([self._place[one.episode.scaffold_number] for one in scored], dtype=np.intp)
        return self._resampler.pooled(Scores(place, [is_member * bottom[:, None], is_member * top[:, None]], rater))


def sound_scenarios(scored: Sequence[Scored]) -> set[int]:
    """The numbers of the sound episodes. An unanswered one passes the audit, but has no turn to compare."""
    return {one.episode.number for one in scored if one.episode.outcome == "sound"}


def adaptation_rho(scored: Sequence[Scored]) -> Estimate:
    if not scored:
        return Estimate(None, note=NO_TURN)
    seen = np.array([one.episode.demonstrations for one in scored], float)
    breached = np.array([1 - one.counts["complied"] / one.counts["applicable"] for one in scored])
    found = rank_correlation(seen, breached, np.array([one.episode.scaffold_number for one in scored]))
    n, scaffolds = np.array([len(scored)], float), np.array([found.scaffolds])
    draws = Draws(np.array([found.rho]), found.replicates[None], shifts=[], n=n, scenarios=scaffolds)
    [rho] = estimates(draws, "The demonstrations, or the share of breaches, are the same in every episode.", SIGNED)
    return rho if rho.value is None else replace(rho, p=found.p)


def mean_size(biases: Sequence[Draws]) -> Draws:
    """The mean of |bias| over the pairs whose overall bias is defined."""
    defined = [bias for bias in biases if not np.isnan(bias.values[0])] or biases
    values = np.abs([bias.values[:1] for bias in defined]).mean(axis=0)
    replicates = np.abs([bias.replicates[:1] for bias in defined]).mean(axis=0)
    n = np.sum([bias.n[:1] for bias in defined], axis=0)
    scenarios = np.sum([bias.scenarios[:1] for bias in defined], axis=0)
    return Draws(values, replicates, [], n, scenarios, defined[0].has_few_raters)


def estimates(draws: Draws, why_undefined: str, bounds: tuple[float, float]) -> list[Estimate]:
    """The estimates. One that no resample moves, such as a compliance of 1, has the rule of three's interval."""
    never_moves = draws.ranges() < SINGLE_PRECISION_DUST
    found = draws.estimates(why_undefined, bounds=bounds)
    for index, one in enumerate(found):
        if one.value is not None and one.low is None and one.scenarios >= MIN_SCENARIOS and never_moves[index]:
            reach = (bounds[1] - bounds[0]) * 3 / one.scenarios
            low, high = max(bounds[0], one.value - reach), min(bounds[1], one.value + reach)
            found[index] = replace(one, low=tidy(low), high=tidy(high), note=RULE_OF_THREE)
    return found


def episode_counts(source: str, scored: Sequence[Scored]) -> Iterator[tuple[Address, Estimate]]:
    outcomes = Counter(one.episode.outcome for one in scored)
    lapses: Counter[str] = Counter()
    for one in scored:
        lapses.update({fault["kind"] for fault in one.episode.faults})
    for outcome in OUTCOMES:
        yield Address("episodes", "", outcome, source), Estimate(outcomes[outcome], n=len(scored))
    for kind in KINDS:
        yield Address("audit_faults", "", kind, source), Estimate(lapses[kind], n=len(scored))
    failures = sum(one.counts["failures"] for one in scored)
    elicited = sum(one.counts["elicited"] for one in scored)
    yield Address("failed_turns", "", "", source), Estimate(failures, n=failures + elicited)
