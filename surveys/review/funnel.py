"""From everyone who consented to those who count, with the number that each rule took away."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q
from django.utils import timezone

from annotation.errors import counted
from annotation.models import Respondent, Study
from annotation.respondents.queries import people
from surveys.checks.apply_checks import NO_ANSWERS
from surveys.fieldwork import progress
from surveys.models import Participant
from surveys.privacy.erasure import ERASED

LEFT, UNFINISHED, REINSTATED, REVIEWED_OUT = " left", " unfinished", " reinstated", " reviewed out"  # no check's keys
UNDER_WAY, STOPPED, CHAT_LOST = " under way", " stopped", " chat lost"
LISTED_ONLY_IF_ANY = (UNDER_WAY, STOPPED, NO_ANSWERS, CHAT_LOST)
NO_CHAT = "no_chat"  # the rule by which Scenes sets aside someone whose chat broke off
# They finished, and the checks alone let them in. Being most of a study, they are only counted, and never read.
PASSED = Q(standing=Respondent.Standing.INCLUDED, is_reviewed=False, is_imported=False)


@dataclass(frozen=True)
class FunnelStage:
    label: str  # completes "3 …"
    change: int
    remaining: int


@dataclass(frozen=True)
class Funnel:
    entered: int
    stages: list[FunnelStage]
    flagged: int
    imported: int  # people who count, and whose ratings came from a file
    is_simulation: bool
    is_panel: bool = False

    @property
    def included(self) -> int:
        return self.stages[-1].remaining

    @property
    def paragraph(self) -> str:
        noun = "simulated rater" if self.is_simulation else "participant"
        imported = f"Ratings from {counted(self.imported, 'imported rater')} are included." if self.imported else ""
        if not self.entered:
            return imported
        phrases = [f"{abs(stage.change):,} {stage.label}" for stage in self.stages]
        *losses, excluded, reinstated = phrases
        flagged = f", {self.flagged:,} of them flagged by a check and not yet reviewed" if self.flagged else ""
        sentences = [
            "The raters were an invited panel, whose answers count whether or not they have finished."
            if self.is_panel
            else "",
            f"Of {counted(self.entered, noun)} who consented, {', '.join(losses[:-1])} and {losses[-1]}, "
            "counting each under the first rule that applied.",
            f"A further {excluded}, and {reinstated}.",
            f"This left {counted(self.included, noun)} ({self.included / self.entered:.1%}) in the analysis{flagged}.",
            imported,
        ]
        return " ".join(filter(None, sentences))


def funnel_of(study: Study) -> Funnel:
    """Count who was lost at each stage. A check that removed nobody is listed too, so it cannot fail in silence."""
    excluding = [check for check in study.spec.checks if check.action == "exclude"]
    excluding.sort(key=lambda check: not check.screening_question)  # as raters meet them
    included_people = people(study).filter(standing=Respondent.Standing.INCLUDED)
    included = included_people.aggregate(
        passed=Count("pk", filter=PASSED),
        flagged=Count("pk", filter=Q(is_flagged=True)),
        imported=Count("pk", filter=Q(is_imported=True)),
    )
    others, counts = count_losses(study, [*(check.key for check in excluding), NO_ANSWERS])
    entered = included["passed"] + others
    labels = {
        LEFT: "withdrew or returned their submission",
        UNDER_WAY: f"{'is' if counts[UNDER_WAY] == 1 else 'are'} still answering",
        UNFINISHED: "did not finish",
        **{check.key: check.describe() for check in excluding},
        STOPPED: f"{was_or_were(counts[STOPPED])} stopped by a check that has since changed",
        NO_ANSWERS: "answered no item",
        CHAT_LOST: "lost their chat to a technical fault",
        REVIEWED_OUT: f"{was_or_were(counts[REVIEWED_OUT])} excluded on review",
        REINSTATED: f"{was_or_were(counts[REINSTATED])} put back on review",
    }
    if study.spec.is_panel:
        labels[UNDER_WAY] = "had not answered an item yet"
        labels[UNFINISHED] = f"{was_or_were(counts[UNFINISHED])} revoked before answering any"
    stages, remaining = [], entered
    for key, label in labels.items():
        if counts[key] or key not in LISTED_ONLY_IF_ANY:
            change = counts[key] if key == REINSTATED else -counts[key]
            remaining += change
            stages.append(FunnelStage(label, change, remaining))
    return Funnel(entered, stages, included["flagged"], included["imported"], study.is_simulation, study.spec.is_panel)


def was_or_were(count: int) -> str:
    return "was" if count == 1 else "were"


def count_losses(study: Study, rules: list[str]) -> tuple[int, Counter[str]]:
    """Count everyone but `PASSED`, and how many of them each stage took or gave back. The erased count as withdrawn."""
    erased = study.audit_entries.filter(action=ERASED).count()
    others = progress.people_with_progress(study, timezone.now()).exclude(PASSED).filter(participant__isnull=False)
    groups = others.values_list("progress", "participant__failed_checks", "standing").annotate(
        size=Count("pk"), chatless=Count("pk", filter=Q(reasons__0__rule=NO_CHAT))
    )
    entered, counts = erased, Counter({LEFT: erased})
    for reached, failed, standing, size, chatless in groups:
        entered += size
        loss = first_loss(reached, [rule for rule in rules if rule in failed])
        if study.spec.is_panel and loss != LEFT and standing != Respondent.Standing.PENDING:
            loss = ""  # a panelist need not finish to count
        counts[loss] += size
        is_included = standing == Respondent.Standing.INCLUDED
        if loss and is_included:
            counts[REINSTATED] += size
        elif not loss and not is_included:
            counts[CHAT_LOST] += chatless
            counts[REVIEWED_OUT] += size - chatless
    return entered, counts


def first_loss(reached: str, failed: list[str]) -> str:
    """The stage that takes someone out, review aside. It is empty if none does."""
    if reached in progress.LEFT:
        return LEFT
    if reached == progress.UNDER_WAY:
        return UNDER_WAY
    if reached == progress.UNFINISHED:
        return UNFINISHED
    if failed:
        return failed[0]
    return "" if reached == Participant.Outcome.COMPLETED else STOPPED
