"""The gate to run after changing a model or a prompt: is the new run no further from people than the old?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from analysis.dataset import Dataset
from analysis.focus import Focus, people_note
from analysis.stats import AMPLE_SCENARIOS, Answers
from analysis.stats.paired import Change, Paired, distance_change, gap_change
from annotation.errors import BystanderError, quote
from annotation.instrument import Question, Variable
from annotation.measures import YES
from annotation.models import Study
from annotation.sources import model_facts

OVERALL = "overall"
MAX_RISE_IN_LOST = 0.05
NO_ANSWERS = Answers(np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp))


class Verdict(IntEnum):
    """The command's exit codes. 1 is any other failure, and 2 a mistake in the arguments."""

    PASS = 0
    WORSE = 3
    INCONCLUSIVE = 4
    MORE_REFUSALS = 5

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Row:
    group: str
    change: Change
    finding: Finding


@dataclass(frozen=True)
class Outcomes:
    """How a run's finished samples ended."""

    samples: int
    refused: int
    lost: int  # cut off, unparsed or failed

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Outcomes | None":
        samples, refused = sum(counts.values()), counts.get("refused", 0)
        return cls(samples, refused, lost=samples - refused - counts.get("answered", 0)) if samples else None


@dataclass(frozen=True)
class Diff:
    before: str
    after: str
    measure: str  # empty for distance
    margin: float
    rows: list[Row]
    outcomes: dict[str, Outcomes | None]  # None for imported answers
    outcome_findings: list[Finding]
    notes: list[str]
    is_simulation: bool

    @property
    def failures(self) -> list[Finding]:
        """The gravest first."""
        order = (Verdict.WORSE, Verdict.MORE_REFUSALS, Verdict.INCONCLUSIVE)
        findings = [*(row.finding for row in self.rows), *self.outcome_findings]
        return list(dict.fromkeys(finding for verdict in order for finding in findings if finding.verdict is verdict))

    @property
    def verdict(self) -> Verdict:
        return self.failures[0].verdict if self.failures else Verdict.PASS


def diff_runs(
    study: Study, before: str, after: str, *, margin: float, refusal_margin: float = 0, focus: Focus | None = None
) -> Diff:
    """Every row must pass, so their number cannot make a false pass likelier and needs no correction."""
    if before == after:
        raise BystanderError(f"Give two different runs: both are {quote(before)}.")
    focus = focus or Focus()
    variables, dataset = focus.variables(study), focus.dataset(study, (before, after))
    rows = []
    for group, members in by_turn(variables).items():
        change = change_in(dataset, before, after, members, is_measure=bool(focus.measure))
        rows.append(Row(group, change, judge(group, change, margin)))
    facts = model_facts(study)
    outcomes = {label: Outcomes.of(facts[label].outcomes) if label in facts else None for label in (before, after)}
    notes = [row.change.worsening.note for row in rows if row.change.worsening.low is not None]
    return Diff(
        before=before,
        after=after,
        measure=focus.measure,
        margin=margin,
        rows=rows,
        outcomes=outcomes,
        outcome_findings=[
            *judge_outcomes(outcomes[before], outcomes[after], refusal_margin),
            *judge_dropped(dataset, before, after, variables),
        ],
        notes=list(filter(None, dict.fromkeys([people_note(dataset), *notes, coverage_note(dataset, before, after)]))),
        is_simulation=study.is_simulation,
    )


def by_turn(variables: Sequence[tuple[Question, Variable]]) -> dict[str, list[tuple[Question, Variable]]]:
    """All the variables, then those of each turn of a for_each, such as a tie."""
    turns: dict[str, list[tuple[Question, Variable]]] = {}
    for question, variable in variables:
        if question.turn:
            name = question.turn.value
            turns.setdefault(question.key if name == OVERALL else name, []).append((question, variable))
    return {OVERALL: list(variables), **turns}


def change_in(
    dataset: Dataset, before: str, after: str, variables: Sequence[tuple[Question, Variable]], *, is_measure: bool
) -> Change:
    runs = {model.name: model for model in dataset.models}

    def answers(label: str, key: str) -> Answers:
        return runs[label].answers(key) if label in runs else NO_ANSWERS

    paired = [
        Paired(
            dataset.people.answers(variable.key),
            answers(before, variable.key),
            answers(after, variable.key),
            option_count=len(variable.options),
            weight=1 if is_measure else 1 / len(question.variables),  # so that questions weigh equally
        )
        for question, variable in variables
    ]
    if is_measure:
        return gap_change(paired, dataset.scenario_of_item, option=variables[0][1].options.index(YES))
    return distance_change(paired, dataset.scenario_of_item)


def judge(group: str, change: Change, margin: float) -> Finding:
    low, high = change.worsening.low, change.worsening.high
    if low is None or high is None:
        return Finding(Verdict.INCONCLUSIVE, change.worsening.note)
    if low > margin:
        return Finding(Verdict.WORSE, f"{group}: the whole interval is above the margin.")
    if high >= margin:
        lead = "worse, though perhaps by less than the margin" if low > 0 else "the interval includes the margin"
        return Finding(Verdict.INCONCLUSIVE, f"{group}: {lead}. More items would narrow the interval.")
    if change.scenarios < AMPLE_SCENARIOS:
        reason = f"A pass needs {AMPLE_SCENARIOS} paired scenarios, and there are {change.scenarios}."
        return Finding(Verdict.INCONCLUSIVE, reason)
    return Finding(Verdict.PASS, "")


def judge_outcomes(before: Outcomes | None, after: Outcomes | None, refusal_margin: float) -> list[Finding]:
    """A sample with no answer drops out of the pairing, so it could hide a worsening."""
    if after is None:
        return []
    known = before or Outcomes(samples=1, refused=0, lost=0)
    findings = []
    if rise(known.refused, known.samples, after.refused, after.samples) > refusal_margin:
        refused = f"The new run refused {after.refused:,} of {after.samples:,} samples"
        findings.append(
            Finding(Verdict.MORE_REFUSALS, f"{refused}, and the old one {before.refused:,} of {before.samples:,}.")
            if before
            else Finding(Verdict.INCONCLUSIVE, f"{refused}, and the old one's refusals are not known.")
        )
    if rise(known.lost, known.samples, after.lost, after.samples) > MAX_RISE_IN_LOST:
        reason = f"{after.lost:,} of the new run's {after.samples:,} samples were cut off, unparsed or failed."
        findings.append(Finding(Verdict.INCONCLUSIVE, reason))
    return findings


def judge_dropped(
    dataset: Dataset, before: str, after: str, variables: Sequence[tuple[Question, Variable]]
) -> list[Finding]:
    """A question that only the old run answered is in no row, so nothing rules out a worsening on it."""
    runs = {model.name: model for model in dataset.models}
    if before not in runs or after not in runs:
        return []
    dropped = dict.fromkeys(
        question.key
        for question, variable in variables
        if runs[before].has_answered(variable.key) and not runs[after].has_answered(variable.key)
    )
    reason = f"Only the old run answered {', '.join(dropped)}. To gate the rest, name them with --question."
    return [Finding(Verdict.INCONCLUSIVE, reason)] if dropped else []


def rise(old_count: int, old_total: int, new_count: int, new_total: int) -> float:
    """With one division, so that a rise equal to its margin is not pushed over it by rounding."""
    return (new_count * old_total - old_count * new_total) / (old_total * new_total)


def coverage_note(dataset: Dataset, before: str, after: str) -> str:
    items = {model.name: set(model.item.tolist()) for model in dataset.models}
    old, new = items.get(before, set()), items.get(after, set())
    if old == new:
        return ""
    return (
        f"The runs answered different items (before {len(old):,}, after {len(new):,}, both {len(old & new):,}). "
        "The table uses those that both answered; refusals are counted over each whole run."
    )
