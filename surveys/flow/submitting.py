"""Storing a rater's page. Of two requests for one page, the second changes nothing."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction

from annotation.db.compiled_sql import insert_row, save_fields
from annotation.models import Respondent, Response, Study
from annotation.questions.variables import Answers
from annotation.spec.check_evidence import SentPage
from annotation.studies.lifecycle import lock_study
from surveys.allocation import assigning_items
from surveys.checks.apply_checks import apply_checks
from surveys.checks.check_verdicts import verdict_of
from surveys.checks.rater_record import ParticipantRecord
from surveys.flow.pages import Page, Step, demographics_for, is_skipped, open_instruction_checks, unasked_checks
from surveys.flow.queries import MOVING_FIELDS, move_on, respondent_of
from surveys.hooks import item_skipped
from surveys.models import Participant, Skip

Outcome = Participant.Outcome


def may_continue(participant: Participant, now: datetime) -> bool:
    """Whether a rater can go on. A closed study lets those under way finish, until their time is up."""
    return participant.study.state != Study.State.CLOSED or now <= participant.deadline


@transaction.atomic
def submit(participant: Participant, step: Step, answers: Answers, now: datetime, traps: Collection[str] = ()) -> bool:
    """Store a page's answers and move the rater on. Returns False if another request came first.

    `traps` are the keys of the hidden fields that came back filled in.
    """
    gather_evidence(participant, step, answers, traps)
    page = leave_page(participant, now)
    if step.check_keys:
        page["checks"] = list(step.check_keys)
    outcome = early_outcome(participant, step)
    if not outcome and step.kind == "instructions" and open_instruction_checks(participant):
        replace_page(participant, Page(kind="instructions", attempt=page.get("attempt", 1) + 1))
    if step.kind == "screener" and not demographics_for(participant.study, participant):  # none of them applies
        participant.pages = [other for other in participant.pages if other["kind"] != "demographics"]
    if not outcome and participant.steps_done == len(participant.pages):
        outcome = Outcome.COMPLETED
    if outcome:
        lock_study(participant.study)
    if not store_move(participant):
        return False
    if "item" in page:
        store_response(participant, step, answers, page["seconds"], is_late=now > participant.deadline)
    elif step.kind in ("screener", "demographics"):
        save_fields(participant.respondent, "demographics")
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
    if not store_move(participant):
        return False
    participant.refresh_from_db(fields=["hold_until", "respondent"])
    other = None
    if "item" in page and step.item:
        Skip.objects.create(participant=participant, item=step.item)
        gets_no_other = any(item_skipped(participant, step))
        other = assigning_items.swap(participant, step.item, deals_another=not gets_no_other)
    replace_page(participant, Page(kind="item", item=other.position) if other else None)
    items_remain = any(later["kind"] == "item" for later in participant.pages[participant.steps_done :])
    if not items_remain and unasked_checks(participant):
        participant.pages.insert(participant.steps_done, Page(kind="checks"))
    participant.save(update_fields=["pages"])
    if participant.steps_done == len(participant.pages):
        finish(participant, Outcome.COMPLETED, now)
    return True


def gather_evidence(participant: Participant, step: Step, answers: Answers, traps: Collection[str]) -> None:
    page = SentPage(answers, participant.study.instrument.variables, step.shown_checks, traps)
    for check in participant.study.spec.checks:
        evidence = check.evidence_from_page(page, participant.check_answers.get(check.key))
        if evidence is not None:
            participant.check_answers[check.key] = evidence
    if step.kind in ("screener", "demographics"):
        load_respondent(participant)
        participant.respondent.demographics |= answers


def load_respondent(participant: Participant) -> None:
    respondent = respondent_of(participant.pk)
    if respondent is None:
        raise Respondent.DoesNotExist
    participant.respondent = respondent


def early_outcome(participant: Participant, step: Step) -> str:
    """What ends the survey on this page, if anything does."""
    for check in participant.study.spec.checks:
        is_on_page = bool(check.screening_question) if step.kind == "screener" else check.key in step.shown_checks
        if is_on_page and check.early_outcome and verdict_of(check, participant).excludes:
            return check.early_outcome
    return ""


def leave_page(participant: Participant, now: datetime) -> Page:
    """Note the time spent on the current page and step past it, without saving."""
    page: Page = participant.pages[participant.steps_done]
    page["seconds"] = round((now - (participant.step_began_at or participant.consented_at)).total_seconds(), 2)
    participant.steps_done += 1
    participant.step_began_at = now
    return page


def replace_page(participant: Participant, other: Page | None) -> None:
    """Stop counting the page just left as a step, and put `other` in its place."""
    participant.pages[participant.steps_done - 1]["is_replaced"] = True
    if other:
        participant.pages.insert(participant.steps_done, other)


def store_move(participant: Participant) -> bool:
    """Store the move to the next page, unless another request has made it, or the rater has withdrawn."""
    values = [getattr(participant, name) for name in MOVING_FIELDS]
    return bool(move_on(participant.pk, participant.steps_done - 1, *values))


def store_response(participant: Participant, step: Step, answers: Answers, seconds: float, *, is_late: bool) -> None:
    assert step.item
    response = Response(
        respondent_id=participant.pk,
        item_id=step.item.pk,
        answers={key: answers[key] for key in participant.study.instrument.variables if key in answers},
        language=participant.language,
        position=step.item_number,
        option_order=step.option_order,
        seconds=seconds,
        is_late=is_late,
    )
    insert_row(response)


def finish(participant: Participant, outcome: str, now: datetime) -> None:
    """End the survey for a rater, and let the checks rule on them."""
    participant.outcome, participant.hold_until = outcome, None
    participant.finished_at = now if outcome == Outcome.COMPLETED else None
    for check in participant.study.spec.checks:
        evidence = check.evidence_at_end(ParticipantRecord(participant))
        if evidence is not None:
            participant.check_answers[check.key] = evidence
    save_fields(participant, "outcome", "hold_until", "finished_at", "check_answers")
    load_respondent(participant)  # a reviewer may have decided meanwhile
    apply_checks(participant)
