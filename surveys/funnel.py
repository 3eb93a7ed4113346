"""From everyone who consented to those who count, with the number that each rule took away."""

from collections import Counter
from dataclasses import dataclass

from annotation.errors import counted
from annotation.models import Respondent, Study
from annotation.sources import people
from annotation.spec import (
    Check,
    ComprehensionCheck,
    DuplicateCheck,
    GoldCheck,
    HoneypotCheck,
    InstructedCheck,
    MinimumTimeCheck,
    ScreenerCheck,
    StraightLiningCheck,
)
from surveys.leaving import ERASED
from surveys.models import Participant

LEFT, UNFINISHED, REINSTATED, REVIEWED_OUT = " left", " unfinished", " reinstated", " reviewed out"  # no check's keys


@dataclass(frozen=True)
class Stage:
    label: str  # completes "3 …"
    change: int
    remaining: int


@dataclass(frozen=True)
class Funnel:
    entered: int
    stages: list[Stage]
    flagged: int
    imported: int  # people who count, and whose ratings came from a file
    is_simulation: bool

    @property
    def included(self) -> int:
        return self.stages[-1].remaining

    @property
    def paragraph(self) -> str:
        noun = "simulated rater" if self.is_simulation else "participant"
        imported = f"Ratings from {counted(self.imported, 'imported rater')} are included." if self.imported else ""
        if not self.entered:
            return imported
        *losses, excluded, reinstated = (f"{abs(stage.change):,} {stage.label}" for stage in self.stages)
        sentences = [
            f"Of {counted(self.entered, noun)} who consented, {', '.join(losses[:-1])} and {losses[-1]}, "
            "counting each under the first rule that applied.",
            f"A further {excluded}, and {reinstated}.",
            f"This left {counted(self.included, noun)} ({self.included / self.entered:.1%}) in the analysis"
            + (f", {self.flagged:,} of them flagged by a check and not yet reviewed." if self.flagged else "."),
            imported,
        ]
        return " ".join(filter(None, sentences))


def describe_check(check: Check) -> str:
    match check:
        case InstructedCheck():
            return f"failed the instructed-answer check “{check.key}”"
        case ComprehensionCheck():
            return f"failed the comprehension check “{check.key}” in {check.tries} tries"
        case GoldCheck():
            return f"missed the known answers of the item “{check.key}”"
        case MinimumTimeCheck():
            return f"took under {check.seconds:g} seconds {'in all' if check.per == 'study' else 'on an item'}"
        case StraightLiningCheck():
            return f"chose the same position in at least {check.share:.0%} of their answers"
        case HoneypotCheck():
            return "filled in a hidden field"
        case DuplicateCheck():
            return "had taken part before"
        case ScreenerCheck():
            return f"did not meet the screener on “{check.question}”"


def funnel_of(study: Study) -> Funnel:
    """A rule that removed nobody is listed too, so that it cannot fail in silence."""
    excluding = sorted((c for c in study.spec.checks if c.action == "exclude"), key=lambda c: c.type != "screener")
    order = [check.key for check in excluding]
    erased = study.audit_entries.filter(action=ERASED).count()
    counts, entered = Counter({LEFT: erased}), erased
    rows = study.participants.values_list("outcome", "failed_checks", "respondent__standing", "respondent__has_left")
    for outcome, failed, standing, has_left in rows.iterator():
        entered += 1
        failure = next((key for key in order if key in failed), "")
        loss = LEFT if has_left else failure or ("" if outcome == Participant.Outcome.COMPLETED else UNFINISHED)
        counts[loss] += 1
        if bool(loss) == (standing == Respondent.Standing.INCLUDED):
            counts[REINSTATED if loss else REVIEWED_OUT] += 1
    labels = {
        LEFT: "withdrew or returned their submission",
        UNFINISHED: "did not finish",
        **{check.key: describe_check(check) for check in excluding},
        REVIEWED_OUT: f"{'was' if counts[REVIEWED_OUT] == 1 else 'were'} excluded on review",
        REINSTATED: f"{'was' if counts[REINSTATED] == 1 else 'were'} put back on review",
    }
    stages, remaining = [], entered
    for key, label in labels.items():
        change = counts[key] if key == REINSTATED else -counts[key]
        stages.append(Stage(label, change, remaining := remaining + change))
    included = people(study).filter(standing=Respondent.Standing.INCLUDED)
    flagged, imported = included.filter(is_flagged=True).count(), included.filter(is_imported=True).count()
    return Funnel(entered, stages, flagged, imported, study.is_simulation)
