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
from annotation.questions.instrument import loosely, storable
from annotation.studies.lifecycle import lock_study
from surveys.fieldwork.progress import participants
from surveys.models import Bonus, BonusBatch, Listing, Participant
from surveys.privacy.erasure import erase_due_identifiers
from surveys.prolific.client import Client, has_token, in_calls
from surveys.prolific.errors import ProlificError, UnclearOutcomeError
from surveys.prolific.listings import require_own, require_prolific
from surveys.prolific.paying.amounts import money, pence, plain
from surveys.prolific.paying.costs import Budget, budget_now, read_budget, wallet_warnings
from surveys.prolific.plans import NothingToDoError, Plan, require_as_planned
from surveys.prolific.reconciling import Match, reconcile
from surveys.prolific.shapes import BonusQuote, RemoteSubmission
from surveys.recruitment.payments import bar_to_paying, find_participants, payable

State = BonusBatch.State

MOST_IN_ONE_CALL = 200
TIME_TO_ARRIVE = timedelta(minutes=15)


def plan_bonus(study: Study, *, name: str, amount: int, labels: Collection[str] = (), cap: int | None = None) -> Plan:
    """For everyone who finished, or else those named. With no API token it makes a list to paste."""
    require_prolific(study)
    name = loosely(storable(name))
    if not 0 < len(name) <= NAME_CHARACTERS:
        raise BystanderError(f"Give the bonus a name of up to {NAME_CHARACTERS} characters, such as 'long pages'.")
    if not has_token():
        return plan_list(study, name, amount, labels)
    with Client() as client:
        state = reconcile(study, client)
        require_own(study, state.listings)
        matches = {match.participant: match for match in state.matches}
        people = recipients(study, name, labels, known=matches)
        by_listing: dict[Listing, list[Match]] = defaultdict(list)
        for participant in people:
            by_listing[matches[participant].listing].append(matches[participant])
        budget = read_budget(client, study, state.listings, cap)
        batches = [batch for listed in by_listing.values() for batch in in_calls(listed, MOST_IN_ONE_CALL)]
        quotes = [(batch, ask_for_quote(client, batch, amount)) for batch in batches]
        cost = sum(quoted.total_amount for _, quoted in quotes)
        budget.check(cost)
        warnings = doubts(study, people, amount) + wallet_warnings(client, study, cost, batches[0][0].listing)

    def pay(actor: str) -> str:
        require_as_planned(people)
        with Client() as client:
            latest = budget_now(client, study, cap)
            for batch, quoted in quotes:
                in_batch = [match.participant for match in batch]
                stored = record(study, name, amount, in_batch, quoted.total_amount, latest)
                pay_once(client, stored, quoted, actor)
        return f"Prolific took the payment of {money(study, cost)}. The bonuses arrive within minutes."

    facts = describe(study, name, amount, people) | {"Fees and VAT": money(study, cost - amount * len(people))}
    title, subject = f"Pay a bonus to {counted(len(people), 'rater')}", (name, amount, [one.pk for one in people])
    return Plan(title, facts | budget.facts, pay, money(study, cost), warnings=warnings, subject=subject)


def plan_list(study: Study, name: str, amount: int, labels: Collection[str]) -> Plan:
    erase_due_identifiers(study)
    people = recipients(study, name, labels, known=set(participants(study).filter(payable(study))))
    total = amount * len(people)

    def list_them(actor: str) -> str:
        require_as_planned(people)
        batch = record(study, name, amount, people, total, budget=None)
        log(batch, actor)
        return f"Bonus {batch.pk} is ready to paste into Prolific, once. Nobody is paid until you do."

    title, label = f"List a bonus for {counted(len(people), 'rater')}", "Total, to which Prolific adds its fees"
    facts, subject = describe(study, name, amount, people), (name, amount, [one.pk for one in people])
    return Plan(title, facts, list_them, money(study, total), label, doubts(study, people, amount), subject)


def recipients(study: Study, name: str, labels: Collection[str], known: Collection[Participant]) -> list[Participant]:
    if labels:
        people = find_participants(study, labels)
        if absent := [one for one in people if one not in known]:
            raise BystanderError(f"Prolific has no submission from {absent[0]}.")
    else:
        finished = participants(study).filter(outcome="completed").select_related("respondent")
        people = [one for one in finished if one in known and not bar_to_paying(one)]
    earlier = Bonus.objects.filter(batch__study=study, name=name)
    had_it = set(earlier.values_list("participant", flat=True))
    if due := sorted((one for one in people if one.pk not in had_it), key=lambda one: one.pk):
        return due
    if unclear := earlier.filter(batch__state=State.UNCLEAR).first():
        raise BystanderError(
            f"It is unclear whether bonus {unclear.batch_id}, {quote(name)}, was paid. Settle it first."
        )
    raise NothingToDoError(f"Everyone has had the bonus {quote(name)}." if people else "Nobody has finished yet.")


def describe(study: Study, name: str, amount: int, people: list[Participant]) -> dict[str, str]:
    return {"Name": name, "Bonuses": f"{len(people):,} × {money(study, amount)} = {money(study, amount * len(people))}"}


def doubts(study: Study, people: list[Participant], amount: int) -> list[str]:
    warnings, reward = [], study.spec.recruitment.reward
    if reward and amount > pence(reward):
        warnings.append(f"Each bonus is more than the study's reward of {money(study, pence(reward))}.")
    same = set(Bonus.objects.filter(batch__study=study, amount=amount).values_list("participant", flat=True))
    if again := sum(one.pk in same for one in people):
        warnings.append(f"{again:,} of them had a bonus of this size under another name.")
    return warnings


def ask_for_quote(client: Client, batch: Sequence[Match], amount: int) -> BonusQuote:
    """This pays nothing. It is asked in pounds and answered in pence, so the answer is checked."""
    lines = "\n".join(f"{match.remote.id},{plain(amount)}" for match in batch)
    listing = batch[0].listing
    body = {"study_id": listing.prolific_id, "csv_bonuses": lines}
    quoted = client.post("/submissions/bonus-payments/", body, BonusQuote)
    if quoted.amount != amount * len(batch):
        ours, theirs = money(listing.study, amount * len(batch)), money(listing.study, quoted.amount)
        raise ProlificError(f"Prolific read bonuses of {ours} as {theirs}. Nothing was paid.")
    return quoted


def record(
    study: Study, name: str, amount: int, people: list[Participant], total: int, budget: Budget | None
) -> BonusBatch:
    """With no budget it is a list to paste, which no cap can hold back."""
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
    """The batch is stored as unclear, which is what it stays if this process dies."""
    try:
        client.send_once("POST", f"/bulk-bonus-payments/{quoted.id}/pay/")
    except UnclearOutcomeError as error:
        log(batch, actor)
        advice = f"Bonus {batch.pk} may have been paid, so it is not sent again. Settle it in 15 minutes."
        raise UnclearOutcomeError(f"{error} {advice}") from None
    except ProlificError as error:
        conclude(batch, State.NOT_PAID, actor)
        raise ProlificError(f"{error} Bonus {batch.pk} was not paid. Ask again to pay those who lack it.") from None
    conclude(batch, State.PAID, actor)


@transaction.atomic
def conclude(batch: BonusBatch, state: State, actor: str) -> None:
    batch.state = state
    batch.save(update_fields=["state"])
    if state == State.NOT_PAID:
        batch.bonuses.all().delete()
    log(batch, actor)


def log(batch: BonusBatch, actor: str) -> None:
    detail = f"{batch.name}: {money(batch.study, batch.total)} for {counted(batch.people, 'rater')}"
    action = f"bonus {State(batch.state).label.lower()}"
    AuditEntry.objects.create(study=batch.study, actor=actor, action=action, detail=detail)


def find_batch(study: Study, number: int) -> BonusBatch:
    if batch := study.bonus_batches.filter(pk=number).first():
        return batch
    raise BystanderError(f"The study {quote(study.slug)} has no bonus {number}.")


def bonus_lines(batch: BonusBatch, *, actor: str) -> list[str]:
    if batch.state != State.LISTED:
        raise BystanderError(f"Bonus {batch.pk} is {State(batch.state).label.lower()}, so there is nothing to paste.")
    erase_due_identifiers(batch.study)
    AuditEntry.objects.create(study=batch.study, actor=actor, action="exported identifiers", detail="a bonus list")
    bonuses = batch.bonuses.exclude(participant__external_id="").order_by("pk")
    return [f"{person},{plain(amount)}" for person, amount in bonuses.values_list("participant__external_id", "amount")]


def doubts_about_list(batch: BonusBatch) -> list[str]:
    """A list is recorded once, and may be pasted much later."""
    people = [bonus.participant for bonus in batch.bonuses.select_related("participant__respondent").order_by("pk")]
    return [f"{one} is on this list, but {bar_to_paying(one)}." for one in people if bar_to_paying(one)]


def plan_settling(study: Study, *, number: int, was_paid: bool) -> Plan:
    """An admin says what became of a batch that is unclear or was pasted, and sees what Prolific shows."""
    batch = find_batch(study, number)
    before, verdict = batch.state, State.PAID if was_paid else State.NOT_PAID
    if not batch.is_open:
        raise NothingToDoError(f"Bonus {number} is settled: {State(before).label.lower()}.")
    facts, warnings = {"Name": batch.name, "Sum": money(study, batch.total)}, []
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
            conclude(batch, verdict, actor)
        return f"Bonus {number} is settled: {State(find_batch(study, number).state).label.lower()}."

    return Plan(f"Record bonus {number} as {verdict.label.lower()}", facts, settle, warnings=warnings, subject=facts)


def count_arrived(batch: BonusBatch) -> int:
    """Those for whom Prolific shows more bonuses of this size than we know to be paid."""
    with Client() as client:
        ids = {one.participant.pk: one.remote.id for one in reconcile(batch.study, client).matches}
        arrived = 0
        for bonus in batch.bonuses.all():
            if submission := ids.get(bonus.participant_id):
                shown = client.get(f"/submissions/{submission}/", RemoteSubmission).bonus_payments or []
                paid = Bonus.objects.filter(
                    participant=bonus.participant_id, amount=bonus.amount, batch__state=State.PAID
                )
                arrived += shown.count(bonus.amount) > paid.count()
        return arrived
