"""Lets a call go out only when both the budget and the limits per minute allow it."""

from dataclasses import dataclass

from runs.costs.budget import amount_to_hold, charge_call, request_bytes
from runs.engine.rate_limits import RateLimiter, tokens_to_book
from runs.models import Ledger
from runs.models.steps import Call, CallResult
from runs.providers.base import Request


@dataclass(frozen=True)
class Ticket:
    """What an admitted call was granted."""

    start_at: float = 0  # in seconds since 1970
    held: float = 0  # dollars of the budget
    tokens: int = 0  # booked against the limit per minute


class Admission:
    """Admits and charges calls on a locked ledger. It lasts for one transaction, which must end with `save_paces`."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._limiter = RateLimiter(ledger)

    def admit(self, call: Call, request: Request) -> Ticket | None:
        """Holds the most that the call can cost, and books its turn.

        Returns None if its turn is not near. Raises `OverBudgetError` if the budget has no room for it.
        """
        if self._ledger.budget is None and not self._limiter.has_limits:
            return Ticket()
        size = request_bytes(call.chat.for_the_record(request))
        held = amount_to_hold(self._ledger, call, size)
        ticket = Ticket(held=held)
        if self._limiter.has_limits:
            tokens = tokens_to_book(call, size)
            start_at = self._limiter.book_turn(call.model, tokens)
            if start_at is None:
                return None
            ticket = Ticket(start_at, held, tokens)
        self._ledger.held += held
        return ticket

    def charge(self, call: Call, ticket: Ticket, result: CallResult) -> None:
        """Puts a landed call's true figures in place of its ticket's."""
        result.attempt.ledger = self._ledger
        charge_call(self._ledger, result, ticket.held)
        self._limiter.correct_booking(call.model, ticket.tokens, result.attempt)

    def save_paces(self) -> None:
        self._limiter.save()
