"""Why a budget stops a workload, and how long a halted one waits for its calls."""

from django.db.models import Max

from annotation.errors import counted
from runs.costs.prices import dollars
from runs.models import Ledger, Outcome

LEAST_PATIENCE_SECONDS = 20.0


def patience_for(ledger: Ledger) -> float:
    """The seconds after which a halted workload gives a call up. Until then, a paid reply may still come."""
    slowest = ledger.attempts.exclude(outcome=Outcome.FAILED).aggregate(seconds=Max("seconds"))["seconds"]
    return max(LEAST_PATIENCE_SECONDS, 2 * (slowest or 0))


def out_of_money(ledger: Ledger, ceiling: float) -> str:
    budget = ledger.budget or 0
    held = f", {dollars(ledger.held)} is held for calls of unknown cost" if ledger.held else ""
    sums = f"{dollars(ledger.spent)} is spent{held}, and the next could cost up to {dollars(ceiling)}."
    if ledger.spent + ceiling > budget or ledger.held <= ledger.spent:
        cause = f"\n{cause_of_holds(ledger)}" if ledger.held else ""
        return f"The budget of {dollars(budget)} allows no further call: {sums} Raise the budget to go on.{cause}"
    return (
        f"{cause_of_holds(ledger)}\nThat leaves no room for a call in the budget of {dollars(budget)}: {sums} "
        "Put the cause right first. To go on after that, add what is held to the budget."
    )


def cause_of_holds(ledger: Ledger) -> str:
    uncosted = ledger.attempts.filter(held__gt=0).order_by("pk")
    if (last := uncosted.only("outcome", "error").last()) is None:
        return "Calls were lost in flight, as when a worker is killed, and may have been billed."
    if last.outcome == Outcome.FAILED:
        failures = counted(uncosted.filter(outcome=Outcome.FAILED).count(), "call")
        return f"{failures} failed, and may have been billed all the same. The last: {last.error}"
    replies = counted(uncosted.exclude(outcome=Outcome.FAILED).count(), "reply", "replies")
    return f"The server gave no count of tokens with {replies}, so what it charges cannot be known."
