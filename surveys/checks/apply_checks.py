"""Turns the checks' verdicts into a standing, when a rater finishes and again when the checks change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from annotation.db.batches import in_batches
from annotation.models import Respondent, Response, Study
from annotation.respondents.standings import set_standing
from annotation.spec import Check
from annotation.studies.lifecycle import lock_study
from surveys.allocation import quotas
from surveys.checks.check_verdicts import CheckVerdict, verdicts
from surveys.fieldwork.progress import participants
from surveys.flow.queries import responses_of
from surveys.models import Participant

CHECKS_ACTOR = "quality checks"
NO_ANSWERS = "no answers"  # a rule of every study. With its space, it is no check's key.


@dataclass(frozen=True)
class CheckRuling:
    """The standing that a participant's failed checks give them, review aside."""

    failures: list[CheckVerdict]
    has_answers: bool = True

    @property
    def excluded_by(self) -> list[str]:
        keys = [verdict.key for verdict in self.failures if verdict.excludes]
        if not keys and not self.has_answers:
            return [NO_ANSWERS]
        return keys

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
        reasons = {verdict.key: verdict.finding for verdict in self.failures}
        if NO_ANSWERS in self.excluded_by:
            reasons[NO_ANSWERS] = "answered no item"
        return reasons


@dataclass(frozen=True)
class StandingChange:
    """A respondent whom other checks would rule on differently."""

    respondent: Respondent
    ruling: CheckRuling

    def __str__(self) -> str:
        why = "".join(f" ({key}: {finding})" for key, finding in self.ruling.reasons.items())
        return f"{self.respondent} would go from {self.respondent.status} to {self.ruling.status}{why}."


def ruling_on(participant: Participant, checks: Sequence[Check] | None = None) -> CheckRuling:
    return CheckRuling([verdict for verdict in verdicts(participant, checks) if verdict.passed is False])


def final_ruling(
    participant: Participant, checks: Sequence[Check] | None = None, *, responses: Iterable[Response] | None = None
) -> CheckRuling:
    """The ruling on someone who has an outcome. Whatever the checks say, nobody counts without an answer."""
    if responses is None:
        responses = participant.respondent.responses.all()
    return replace(ruling_on(participant, checks), has_answers=any_answer_in(responses))


def has_answers(respondent: Respondent) -> bool:
    return any_answer_in(respondent.responses.all())


def any_answer_in(responses: Iterable[Response]) -> bool:
    return any(any(response.answers.values()) for response in responses)


def apply_checks(participant: Participant, *, actor: str = CHECKS_ACTOR, is_again: bool = False) -> None:
    """Set the standing of someone who has an outcome. Hold the study's lock, and pass `is_again` if they had a ruling.

    A reviewer's decision stands, unless it was to include someone who was still answering and has now failed a check.
    That reviewer did not see the result, so the rater goes to the queue.
    """
    respondent = participant.respondent
    if respondent.kind == Respondent.Kind.TRIAL:
        return
    ruling = final_ruling(participant, responses=responses_of(participant.pk))
    if participant.failed_checks != ruling.excluded_by:
        participant.failed_checks = ruling.excluded_by
        participant.save(update_fields=["failed_checks"])
    if not respondent.has_left:
        is_provisional = respondent.standing != Respondent.Standing.EXCLUDED and not is_again
        if not respondent.is_reviewed or (is_provisional and ruling.reasons):
            set_standing(respondent, ruling.standing, ruling.reasons, actor=actor, is_flagged=ruling.is_flagged)
        elif respondent.standing == Respondent.Standing.PENDING:  # they were included before their first answer
            respondent.standing = Respondent.Standing.INCLUDED
            respondent.save(update_fields=["standing"])
    quotas.recount(participant)


def completers(study: Study) -> QuerySet[Participant]:
    """The only participants whom changed checks can move. One who was stopped early has no answers to bring back."""
    finished = participants(study).filter(outcome=Participant.Outcome.COMPLETED, respondent__has_left=False)
    return finished.select_related("respondent").prefetch_related("respondent__responses").order_by("pk")


def moves_under(study: Study, checks: Sequence[Check]) -> Iterator[StandingChange]:
    """Who would move if these were the study's checks. Nothing changes."""
    for participant in completers(study).filter(respondent__is_reviewed=False).iterator(chunk_size=500):
        ruling = final_ruling(participant, checks)
        if ruling.status != participant.respondent.status:
            yield StandingChange(participant.respondent, ruling)


def reapply_checks(study: Study, *, actor: str) -> None:
    """Bring every standing into line with the study's checks, after they have changed."""
    stale = [participant.pk for participant in completers(study).iterator(chunk_size=500) if is_stale(participant)]
    for batch in in_batches(stale):
        with transaction.atomic():
            lock_study(study)
            for participant in completers(study).filter(pk__in=batch):
                apply_checks(participant, actor=actor, is_again=True)


def is_stale(participant: Participant) -> bool:
    """Whether what is stored differs from what the checks would now say."""
    respondent, ruling = participant.respondent, final_ruling(participant)
    if participant.failed_checks != ruling.excluded_by:
        return True
    stored_reasons = {reason["rule"]: reason["detail"] for reason in respondent.reasons}
    return not respondent.is_reviewed and stored_reasons != ruling.reasons
