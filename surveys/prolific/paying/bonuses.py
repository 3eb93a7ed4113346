"""Paying bonuses. Each repeat of Prolific's pay call pays again, so it is recorded first and sent once.

A bonus has a name, and nobody gets two of one name.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.errors import BystanderError, counted, quote
from annotation.limits import NAME_CHARACTERS
from annotation.models import AuditEntry, Study
from annotation.questions.spelling import loosely, storable
from annotation.studies.lifecycle import lock_study
from surveys.fieldwork.progress import participants
from surveys.models import Bonus, BonusBatch, Listing, Participant
from surveys.privacy.erasure import erase_due_identifiers
from surveys.prolific.api_replies import BonusQuote, RemoteSubmission
from surveys.prolific.client import Client, has_token, split_into_calls
from surveys.prolific.errors import ProlificError, UnclearOutcomeError
from surveys.prolific.listings import require_own_listings, require_prolific
from surveys.prolific.paying.amounts import bare_sum, money, pence
from surveys.prolific.paying.costs import SpendingBudget, budget_now, read_budget, wallet_warnings
from surveys.prolific.plans import ActionPlan, NothingToDoError, require_as_planned
from surveys.prolific.reconciling import MatchedSubmission, reconcile, require_submissions
from surveys.recruitment.payments import bar_to_paying, find_participants, payable

State = BonusBatch.State

MOST_IN_ONE_CALL = 200
TIME_TO_ARRIVE = timedelta(minutes=15)


def plan_bonus(
    study: Study, *, name: str, amount: int, labels: Collection[str] = (), cap: int | None = None
) -> ActionPlan:
    """Plans a bonus for everyone who finished, or else those named. With no API token it makes a list to paste."""
    require_prolific(study)
    name = loosely(storable(name))
    if not 0 < len(name) <= NAME_CHARACTERS:
        raise BystanderError(f"Give the bonus a name of up to {NAME_CHARACTERS} characters, such as 'long pages'.")
    if not has_token():
        return plan_bonus_list(study, name, amount, labels)
    with Client() as client:
        state = reconcile(study, client)
        require_own_listings(study, state.listings)
        matches = {match.participant: match for match in state.matches}
        people = recipients(study, name, labels, known=matches)
        by_listing: dict[Listing, list[MatchedSubmission]] = defaultdict(list)
        for participant in people:
            by_listing[matches[participant].listing].append(matches[participant])
        budget = read_budget(client, study, state.listings, cap)
        batches = []
        for listed in by_listing.values():
            batches += split_into_calls(listed, MOST_IN_ONE_CALL)
        quotes = [(batch, ask_for_quote(client, batch, amount)) for batch in batches]
        cost = sum(quoted.total_amount for _, quoted in quotes)
        budget.check(cost)
        warnings = warnings_about_amount(study, people, amount)
        warnings += wallet_warnings(client, study, cost, matches[people[0]].listing)

    def pay(actor: str) -> str:
        require_as_planned(people)
        with Client() as client:
            latest = budget_now(client, study, cap)
            for batch, quoted in quotes:
                in_batch = [match.participant for match in batch]
                stored = record_batch(study, name, amount, in_batch, quoted.total_amount, latest)
                pay_once(client, stored, quoted, actor)
        return f"Prolific took the payment of {money(study, cost)}. The bonuses arrive within minutes."

    title = f"Pay a bonus to {counted(len(people), 'rater')}"
    facts = bonus_facts(study, name, amount, people)
    facts["Fees and VAT"] = money(study, cost - amount * len(people))
    subject = (name, amount, [participant.pk for participant in people])
    return ActionPlan(title, facts | budget.facts, pay, money(study, cost), warnings=warnings, subject=subject)


def plan_bonus_list(study: Study, name: str, amount: int, labels: Collection[str]) -> ActionPlan:
    erase_due_identifiers(study)
    people = recipients(study, name, labels, known=set(participants(study).filter(payable(study))))
    total = amount * len(people)

    def list_them(actor: str) -> str:
        require_as_planned(people)
        batch = record_batch(study, name, amount, people, total, budget=None)
        log_batch(batch, actor)
        return f"Bonus {batch.pk} is ready to paste into Prolific, once. Nobody is paid until you do."

    return ActionPlan(
        title=f"List a bonus for {counted(len(people), 'rater')}",
        facts=bonus_facts(study, name, amount, people),
        action=list_them,
        total=money(study, total),
        total_label="Total, to which Prolific adds its fees",
        warnings=warnings_about_amount(study, people, amount),
        subject=(name, amount, [participant.pk for participant in people]),
    )


def recipients(study: Study, name: str, labels: Collection[str], known: Collection[Participant]) -> list[Participant]:
    """Those named, or else all who finished, less anyone who has had the bonus of this name."""
    if labels:
        people = find_participants(study, labels)
        require_submissions(people, known)
    else:
        finished = participants(study).filter(outcome="completed").select_related("respondent")
        people = [participant for participant in finished if participant in known and not bar_to_paying(participant)]
    earlier = Bonus.objects.filter(batch__study=study, name=name)
    had_it = set(earlier.values_list("participant", flat=True))
    due = [participant for participant in people if participant.pk not in had_it]
    if due:
        return sorted(due, key=lambda participant: participant.pk)
    unclear = earlier.filter(batch__state=State.UNCLEAR).first()
    if unclear:
        raise BystanderError(
            f"It is unclear whether bonus {unclear.batch_id}, {quote(name)}, was paid. Settle it first."
        )
    raise NothingToDoError(f"Everyone has had the bonus {quote(name)}." if people else "Nobody has finished yet.")


def bonus_facts(study: Study, name: str, amount: int, people: list[Participant]) -> dict[str, str]:
    return {"Name": name, "Bonuses": f"{len(people):,} × {money(study, amount)} = {money(study, amount * len(people))}"}


def warnings_about_amount(study: Study, people: list[Participant], amount: int) -> list[str]:
    warnings = []
    reward = study.spec.recruitment.reward
    if reward and amount > pence(reward):
        warnings.append(f"Each bonus is more than the study's reward of {money(study, pence(reward))}.")
    same = set(Bonus.objects.filter(batch__study=study, amount=amount).values_list("participant", flat=True))
    again = sum(participant.pk in same for participant in people)
    if again:
        warnings.append(f"{again:,} of them had a bonus of this size under another name.")
    return warnings


def ask_for_quote(client: Client, batch: Sequence[MatchedSubmission], amount: int) -> BonusQuote:
    """Asks what a batch would cost, which pays nothing.

    It is asked in pounds and answered in pence, so the answer is checked.
    """
    lines = "\n".join(f"{match.remote.id},{bare_sum(amount)}" for match in batch)
    listing = batch[0].listing
    body = {"study_id": listing.prolific_id, "csv_bonuses": lines}
    quoted = client.post("/submissions/bonus-payments/", body, BonusQuote)
    if quoted.amount != amount * len(batch):
        ours, theirs = money(listing.study, amount * len(batch)), money(listing.study, quoted.amount)
        raise ProlificError(f"Prolific read bonuses of {ours} as {theirs}. Nothing was paid.")
    return quoted


def record_batch(
    study: Study, name: str, amount: int, people: list[Participant], total: int, budget: SpendingBudget | None
) -> BonusBatch:
    """Stores a batch before it is paid. With no budget it is a list to paste, which no cap can hold back."""
    state = State.UNCLEAR if budget else State.LISTED
    try:
        with transaction.atomic(durable=True):  # a rollback after the call would let it be made again
            lock_study(study)
            before = budget.with_latest_bonuses() if budget else None
            batch = study.bonus_batches.create(name=name, state=state, people=len(people), total=total)
            Bonus.objects.bulk_create(Bonus(batch=batch, participant=one, name=name, amount=amount) for one in people)
            if before:  # last, so that a repeat is told that it is one
                before.check(total)
    except IntegrityError:
        raise NothingToDoError(f"The bonus {quote(name)} was given in the meantime, and is not given again.") from None
    return batch


def pay_once(client: Client, batch: BonusBatch, quoted: BonusQuote, actor: str) -> None:
    """Sends the pay call, with no retry. The batch is stored as unclear, and stays so if this process dies."""
    try:
        client.send_once("POST", f"/bulk-bonus-payments/{quoted.id}/pay/")
    except UnclearOutcomeError as error:
        log_batch(batch, actor)
        advice = f"Bonus {batch.pk} may have been paid, so it is not sent again. Settle it in 15 minutes."
        raise UnclearOutcomeError(f"{error} {advice}") from None
    except ProlificError as error:
        conclude_batch(batch, State.NOT_PAID, actor)
        raise ProlificError(f"{error} Bonus {batch.pk} was not paid. Ask again to pay those who lack it.") from None
    conclude_batch(batch, State.PAID, actor)


@transaction.atomic
def conclude_batch(batch: BonusBatch, state: State, actor: str) -> None:
    batch.state = state
    batch.save(update_fields=["state"])
    if state == State.NOT_PAID:
        batch.bonuses.all().delete()
    log_batch(batch, actor)


def log_batch(batch: BonusBatch, actor: str) -> None:
    detail = f"{batch.name}: {money(batch.study, batch.total)} for {counted(batch.people, 'rater')}"
    action = f"bonus {State(batch.state).label.lower()}"
    AuditEntry.objects.create(study=batch.study, actor=actor, action=action, detail=detail)


def find_batch(study: Study, number: int) -> BonusBatch:
    batch = study.bonus_batches.filter(pk=number).first()
    if not batch:
        raise BystanderError(f"The study {quote(study.slug)} has no bonus {number}.")
    return batch


def bonus_lines(batch: BonusBatch, *, actor: str) -> list[str]:
    if batch.state != State.LISTED:
        raise BystanderError(f"Bonus {batch.pk} is {State(batch.state).label.lower()}, so there is nothing to paste.")
    erase_due_identifiers(batch.study)
    AuditEntry.objects.create(study=batch.study, actor=actor, action="exported identifiers", detail="a bonus list")
    bonuses = batch.bonuses.exclude(participant__external_id="").order_by("pk")
    ids_and_amounts = bonuses.values_list("participant__external_id", "amount")
    return [f"{person},{bare_sum(amount)}" for person, amount in ids_and_amounts]


def warnings_about_list(batch: BonusBatch) -> list[str]:
    """Warns of anyone on the list who should no longer be paid. It is recorded once, and may be pasted much later."""
    warnings = []
    for bonus in batch.bonuses.select_related("participant__respondent").order_by("pk"):
        bar = bar_to_paying(bonus.participant)
        if bar:
            warnings.append(f"{bonus.participant} is on this list, but {bar}.")
    return warnings


def plan_settling(study: Study, *, number: int, was_paid: bool) -> ActionPlan:
    """Plans to record what became of a batch that is unclear or was pasted, beside what Prolific shows."""
    batch = find_batch(study, number)
    before = batch.state
    verdict = State.PAID if was_paid else State.NOT_PAID
    if not batch.is_open:
        raise NothingToDoError(f"Bonus {number} is settled: {State(before).label.lower()}.")
    facts = {"Name": batch.name, "Sum": money(study, batch.total)}
    warnings = []
    if before == State.UNCLEAR:
        if not was_paid and timezone.now() < batch.created_at + TIME_TO_ARRIVE:
            raise BystanderError("The payment may still be on its way. Wait until 15 minutes after it was sent.")
        arrived = count_arrived(batch)
        facts["Prolific shows it for"] = f"{arrived:,} of {counted(batch.people, 'rater')}"
        if arrived != (batch.people if was_paid else 0):
            warnings.append("That is not what Prolific shows.")
    if not was_paid:
        warnings.append("These raters can then be given this bonus again.")

    @transaction.atomic
    def settle(actor: str) -> str:
        lock_study(study)
        if find_batch(study, number).state == before:
            conclude_batch(batch, verdict, actor)
        return f"Bonus {number} is settled: {State(find_batch(study, number).state).label.lower()}."

    return ActionPlan(
        f"Record bonus {number} as {verdict.label.lower()}", facts, settle, warnings=warnings, subject=facts
    )


def count_arrived(batch: BonusBatch) -> int:
    """Counts the raters for whom Prolific shows more bonuses of this size than we know to be paid."""
    with Client() as client:
        submission_ids = {match.participant.pk: match.remote.id for match in reconcile(batch.study, client).matches}
        arrived = 0
        for bonus in batch.bonuses.all():
            submission_id = submission_ids.get(bonus.participant_id)
            if not submission_id:
                continue
            shown = client.get(f"/submissions/{submission_id}/", RemoteSubmission).bonus_payments or []
            paid = Bonus.objects.filter(participant=bonus.participant_id, amount=bonus.amount, batch__state=State.PAID)
            if shown.count(bonus.amount) > paid.count():
                arrived += 1
        return arrived
