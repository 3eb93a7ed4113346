"""Storing a rater's page. Of two requests for one page, the second changes nothing."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction

from annotation.models import Respondent, Response, Study
from annotation.questions.instrument import Answers
from annotation.spec import (
    AskedCheck,
    ComprehensionCheck,
    DuplicateCheck,
    HoneypotCheck,
    InstructedCheck,
    ScreenerCheck,
)
from annotation.studies.lifecycle import lock_study
from surveys.allocation import quotas
from surveys.checks.apply_checks import apply_checks
from surveys.checks.duplicates import earlier_self
from surveys.checks.verdicts import answer_to, judge
from surveys.flow.pages import Page, Step, is_skipped, unasked_checks
from surveys.flow.queries import MOVING_FIELDS, move_on
from surveys.hooks import item_skipped
from surveys.models import Participant, Skip

Outcome = Participant.Outcome


def may_continue(participant: Participant, now: datetime) -> bool:
    """Closing a study lets those under way finish, but not those who turn up after their time."""
    return participant.study.state != Study.State.CLOSED or now <= participant.deadline


@transaction.atomic
def submit(participant: Participant, step: Step, answers: Answers, now: datetime, traps: Collection[str] = ()) -> bool:
    """False if another request came first. `traps` are the keys of the honeypots that came back filled in."""
    gather_evidence(participant, step, answers, traps)
    page = leave_page(participant, now)
    if step.check_keys:
        page["checks"] = list(step.check_keys)
    outcome = early_outcome(participant, step)
    if not outcome and any(
        judge(c, participant).passed is None for c in asked_on(step, participant) if isinstance(c, ComprehensionCheck)
    ):
        replace_page(participant, Page(kind="instructions", attempt=page.get("attempt", 1) + 1))
    if not outcome and participant.steps_done == len(participant.pages):
        outcome = Outcome.COMPLETED
    if outcome:
        lock_study(participant.study)
    if not advance(participant):
        return False
    if "item" in page:
        store_response(participant, step, answers, page["seconds"], is_late=now > participant.deadline)
    elif step.kind in ("screener", "demographics"):
        participant.respondent.save(update_fields=["demographics"])
    if outcome:
        finish(participant, outcome, now)
    return True


def skips_left(participant: Participant) -> int:
    return max(0, participant.study.spec.skips_per_rater - sum(map(is_skipped, participant.pages)))


@transaction.atomic
def skip(participant: Participant, step: Step, now: datetime) -> bool:
    """Put another item in this one's place or, when none is left, drop it. False if another request came first."""
    lock_study(participant.study)
    page = leave_page(participant, now)
    if not advance(participant):
        return False
    participant.refresh_from_db(fields=["hold_until", "respondent"])
    other = None
    if "item" in page and step.item:
        Skip.objects.create(participant=participant, item=step.item)
        gets_no_other = any(item_skipped(participant, step))
        other = quotas.swap(participant, step.item, deals_another=not gets_no_other)
    replace_page(participant, Page(kind="item", item=other.position) if other else None)
    items_remain = any(later["kind"] == "item" for later in participant.pages[participant.steps_done :])
    if not items_remain and unasked_checks(participant):
        participant.pages.insert(participant.steps_done, Page(kind="checks"))
    participant.save(update_fields=["pages"])
    if participant.steps_done == len(participant.pages):
        finish(participant, Outcome.COMPLETED, now)
    return True


def asked_on(step: Step, participant: Participant) -> list[AskedCheck]:
    return [check for check in participant.study.spec.checks_of(AskedCheck) if check.key in step.check_keys]


def gather_evidence(participant: Participant, step: Step, answers: Answers, traps: Collection[str]) -> None:
    evidence = participant.check_answers
    for check in asked_on(step, participant):
        answer = answer_to(check, answers)
        evidence[check.key] = (
            [*evidence.get(check.key, []), answer] if isinstance(check, ComprehensionCheck) else answer
        )
    if step.gold:
        evidence[step.gold.key] = {key: answers[key] for key in participant.study.instrument.variables}
    for honeypot in participant.study.spec.checks_of(HoneypotCheck):
        evidence[honeypot.key] = evidence.get(honeypot.key) or honeypot.key in traps
    if step.kind in ("screener", "demographics"):
        participant.respondent.demographics |= answers


def early_outcome(participant: Participant, step: Step) -> str:
    """What ends the survey on this page, if anything does."""
    screeners = participant.study.spec.checks_of(ScreenerCheck) if step.kind == "screener" else []
    if any(judge(check, participant).excludes for check in screeners):
        return Outcome.SCREENED_OUT
    for check in asked_on(step, participant):
        if isinstance(check, ComprehensionCheck) and judge(check, participant).excludes:
            return Outcome.FAILED_COMPREHENSION
        if isinstance(check, InstructedCheck) and check.ends_survey and judge(check, participant).excludes:
            return Outcome.FAILED_CHECK
    return ""


def leave_page(participant: Participant, now: datetime) -> Page:
    page: Page = participant.pages[participant.steps_done]
    page["seconds"] = round((now - (participant.step_began_at or participant.consented_at)).total_seconds(), 2)
    participant.steps_done += 1
    participant.step_began_at = now
    return page


def replace_page(participant: Participant, other: Page | None) -> None:
    """The page just left gives up its step to another."""
    participant.pages[participant.steps_done - 1]["is_replaced"] = True
    if other:
        participant.pages.insert(participant.steps_done, other)


def advance(participant: Participant) -> bool:
    """Store the move to the next page, unless another request has made it, or the rater has withdrawn."""
    values = [getattr(participant, name) for name in MOVING_FIELDS]
    return bool(move_on(participant.pk, participant.steps_done - 1, *values))


def store_response(participant: Participant, step: Step, answers: Answers, seconds: float, *, is_late: bool) -> None:
    assert step.item
    Response.objects.create(
        respondent_id=participant.pk,
        item_id=step.item.pk,
        answers={key: answers[key] for key in participant.study.instrument.variables},
        language=participant.language,
        position=step.item_number,
        option_order=step.option_order,
        seconds=seconds,
        is_late=is_late,
    )


def finish(participant: Participant, outcome: str, now: datetime) -> None:
    participant.outcome, participant.hold_until = outcome, None
    participant.finished_at = now if outcome == Outcome.COMPLETED else None
    for check in participant.study.spec.checks_of(DuplicateCheck):
        participant.check_answers[check.key] = earlier_self(participant, check)
    participant.save(update_fields=["outcome", "hold_until", "finished_at", "check_answers"])
    participant.respondent = Respondent.objects.get(pk=participant.pk)  # a reviewer may have decided meanwhile
    apply_checks(participant)
