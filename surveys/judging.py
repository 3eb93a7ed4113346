"""Turns the checks' verdicts into a standing, when a rater finishes and again when the checks change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from annotation.batches import in_batches
from annotation.models import Respondent, Study
from annotation.spec import Check
from annotation.standings import set_standing
from annotation.studies import lock_study
from surveys import places
from surveys.checks import Verdict, verdicts
from surveys.models import Participant

CHECKS_ACTOR = "quality checks"


@dataclass(frozen=True)
class Ruling:
    failures: list[Verdict]

    @property
    def excluded_by(self) -> list[str]:
        return [verdict.key for verdict in self.failures if verdict.excludes]

    @property
    def standing(self) -> str:
        return Respondent.Standing.EXCLUDED if self.excluded_by else Respondent.Standing.INCLUDED

    @property
    def is_flagged(self) -> bool:
        return bool(self.failures) and not self.excluded_by

    @property
    def status(self) -> str:
        return "flagged" if self.is_flagged else self.standing

    @property
    def reasons(self) -> dict[str, str]:
        return {verdict.key: verdict.finding for verdict in self.failures}


@dataclass(frozen=True)
class Move:
    respondent: Respondent
    ruling: Ruling

    def __str__(self) -> str:
        why = "".join(f" ({key}: {finding})" for key, finding in self.ruling.reasons.items())
        return f"{self.respondent} would go from {self.respondent.status} to {self.ruling.status}{why}."


def ruling_on(participant: Participant, checks: Sequence[Check] | None = None) -> Ruling:
    return Ruling([verdict for verdict in verdicts(participant, checks) if verdict.passed is False])


def apply_checks(participant: Participant, *, actor: str = CHECKS_ACTOR) -> None:
    """For someone who has an outcome, under the study's lock. A reviewer's decision is never overridden."""
    respondent, ruling = participant.respondent, ruling_on(participant)
    if participant.failed_checks != ruling.excluded_by:
        participant.failed_checks = ruling.excluded_by
        participant.save(update_fields=["failed_checks"])
    if not respondent.is_reviewed and not respondent.has_left:
        set_standing(respondent, ruling.standing, ruling.reasons, actor=actor, is_flagged=ruling.is_flagged)
    places.recount(participant)


def completers(study: Study) -> QuerySet[Participant]:
    """Someone whom a check stopped early has no answers to bring back, so only these are ever judged again."""
    finished = study.participants.filter(outcome=Participant.Outcome.COMPLETED, respondent__has_left=False)
    return finished.select_related("respondent").prefetch_related("respondent__responses").order_by("pk")


def moves_under(study: Study, checks: Sequence[Check]) -> Iterator[Move]:
    """Who would move if these were the study's checks. Nothing changes."""
    for participant in completers(study).filter(respondent__is_reviewed=False).iterator(chunk_size=500):
        if (ruling := ruling_on(participant, checks)).status != participant.respondent.status:
            yield Move(participant.respondent, ruling)


def judge_again(study: Study, *, actor: str) -> None:
    stale = [participant.pk for participant in completers(study).iterator(chunk_size=500) if is_stale(participant)]
    for batch in in_batches(stale):
        with transaction.atomic():
            lock_study(study)
            for participant in completers(study).filter(pk__in=batch):
                apply_checks(participant, actor=actor)


def is_stale(participant: Participant) -> bool:
    respondent, ruling = participant.respondent, ruling_on(participant)
    stored = {reason["rule"]: reason["detail"] for reason in respondent.reasons}
    return participant.failed_checks != ruling.excluded_by or (not respondent.is_reviewed and stored != ruling.reasons)
