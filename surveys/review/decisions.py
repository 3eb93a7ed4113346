"""A reviewer's decisions on whether respondents count, and undoing them."""

import secrets
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotation import limits
from annotation.errors import BystanderError, counted
from annotation.models import AuditEntry, Respondent, Study
from annotation.questions.spelling import storable
from annotation.respondents.standings import awaiting_review, set_standing
from annotation.studies.lifecycle import lock_study
from surveys.allocation import quotas
from surveys.checks.apply_checks import apply_checks, has_answers
from surveys.models import Decision, Participant
from surveys.panel.answering import count_in
from surveys.panel.sharing import share_out

UNDONE_FIELDS = ("standing", "reasons", "is_reviewed", "is_flagged")


def review_queue(study: Study) -> QuerySet[Respondent]:
    return awaiting_review(study)


def review(respondent: Respondent, *, include: bool, reason: str, actor: str) -> str:
    return review_many([respondent], include=include, reason=reason, actor=actor)


@transaction.atomic
def review_many(respondents: Sequence[Respondent], *, include: bool, reason: str, actor: str) -> str:
    """Include or exclude respondents of one study, and return the batch that `undo` takes.

    `warnings_on` then says what to tell the reviewer.
    """
    reason = storable(reason).strip()
    if not respondents:
        raise BystanderError("Select at least one participant.")
    if not reason:
        raise BystanderError("Give a reason. It goes into the study's log.")
    if len(reason) > limits.ANSWER_CHARACTERS:
        raise BystanderError(f"The reason is over the limit of {limits.ANSWER_CHARACTERS:,} characters.")
    lock_study(respondents[0].study)
    for respondent in respondents:
        respondent.refresh_from_db()
        if respondent.kind == Respondent.Kind.TRIAL:
            raise BystanderError(f"{respondent} is a trial through the platform's preview, and never counts.")
        if respondent.has_left:
            raise BystanderError(f"{respondent} withdrew or returned their submission, so their standing is final.")
    if include:
        respondents = those_with_answers(respondents)
    batch = secrets.token_hex(8)
    for respondent in respondents:
        decide(respondent, standing_after(respondent, include=include), reason, batch, actor)
    share_out(respondents[0].study)
    return batch


def those_with_answers(respondents: Sequence[Respondent]) -> list[Respondent]:
    """Leave out those who ended with no answer, since they have nothing that could count."""
    others = [respondent for respondent in respondents if not ended_without_answers(respondent)]
    if not others:
        raise BystanderError(f"{name_or_count(respondents)} answered no item, so there is nothing to include.")
    return others


def ended_without_answers(respondent: Respondent) -> bool:
    participant = participant_of(respondent)
    return participant is not None and bool(participant.outcome) and not has_answers(respondent)


def standing_after(respondent: Respondent, *, include: bool) -> str:
    """The standing that a decision gives. Someone included before their first answer is pending until they finish."""
    if not include:
        return Respondent.Standing.EXCLUDED
    if participant_of(respondent) and not has_answers(respondent):
        return Respondent.Standing.PENDING
    return Respondent.Standing.INCLUDED


def decide(respondent: Respondent, standing: str, reason: str, batch: str, actor: str) -> None:
    if respondent.standing == standing and respondent.reasons == [{"rule": "review", "detail": reason}]:
        return
    before = {name: getattr(respondent, name) for name in UNDONE_FIELDS}
    Decision.objects.create(respondent=respondent, batch=batch, before=before)
    set_standing(respondent, standing, {"review": reason}, actor=actor, is_review=True)
    participant = participant_of(respondent)
    if participant:
        quotas.recount(participant)


def warnings_on(respondents: Sequence[Respondent], *, include: bool) -> list[str]:
    """What a reviewer may not expect of the decision that `review_many` has just made on these."""
    if not include or any(respondent.study.spec.is_panel for respondent in respondents[:1]):
        return []  # a panel's answers count before their rater has finished, and meet no check
    partial, unstarted = [], []
    for respondent in respondents:
        if Participant.objects.filter(respondent=respondent, outcome="").exists():
            if respondent.standing == Respondent.Standing.INCLUDED:
                partial.append(respondent)
            elif respondent.standing == Respondent.Standing.PENDING:
                unstarted.append(respondent)
    empty = [respondent for respondent in respondents if ended_without_answers(respondent)]
    later = "If they go on and fail a check, they come to the review queue."
    cases = {
        f"had not finished, so the part that they have answered now counts. {later}": partial,
        f"had not answered an item yet, and will count only on finishing. {later}": unstarted,
        "answered no item, and cannot be included.": empty,
    }
    return [f"{name_or_count(concerned)} {text}" for text, concerned in cases.items() if concerned]


def name_or_count(respondents: Sequence[Respondent]) -> str:
    return str(respondents[0]) if len(respondents) == 1 else counted(len(respondents), "participant")


def participant_of(respondent: Respondent) -> Participant | None:
    participant = Participant.objects.filter(respondent=respondent).first()
    if participant:
        participant.respondent = respondent
    return participant


def latest_batch(respondents: QuerySet[Respondent]) -> str:
    decisions = Decision.objects.filter(respondent__in=respondents)
    return decisions.order_by("-pk").values_list("batch", flat=True).first() or ""


@transaction.atomic
def undo(respondents: QuerySet[Respondent], batch: str, *, actor: str) -> list[Respondent]:
    """Take back what one batch decided about any of these respondents. Returns those that it had decided on."""
    decisions = Decision.objects.filter(respondent__in=respondents, batch=storable(batch))
    decisions = decisions.select_related("respondent__study")
    first = decisions.first()
    if first:
        lock_study(first.respondent.study)
    if not decisions:
        raise BystanderError("There is no decision to undo. It may have been undone already.")
    for decision in decisions:
        respondent = decision.respondent
        if respondent.decisions.filter(pk__gt=decision.pk).exists():
            raise BystanderError(f"There is a later decision on {respondent}. Undo that one first.")
        for name, value in decision.before.items():
            setattr(respondent, name, value)
        respondent.save(update_fields=UNDONE_FIELDS)
        decision.delete()
        AuditEntry.objects.create(study=respondent.study, respondent=respondent, actor=actor, action="undid a decision")
        participant = participant_of(respondent)
        if participant and respondent.study.spec.is_panel:
            count_in(respondent)  # they may have answered since the decision
        elif participant and needs_checking(participant):
            apply_checks(participant, is_again=respondent.standing != Respondent.Standing.PENDING)
        elif participant:
            quotas.recount(participant)
    share_out(decisions[0].respondent.study)
    return [decision.respondent for decision in decisions]


def needs_checking(participant: Participant) -> bool:
    """Whether the checks must rule once a decision is undone.

    The rater may have ended since the decision, or the checks may have changed. A change spares those stopped early.
    """
    has_ended_since = bool(participant.outcome) and participant.respondent.standing == Respondent.Standing.PENDING
    return has_ended_since or participant.outcome == Participant.Outcome.COMPLETED
