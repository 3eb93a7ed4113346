"""Lets a call out only within the budget and the limits per minute. It works on a locked ledger."""

import hashlib
import json
import time
from dataclasses import dataclass, replace

from runs.costs.prices import Price
from runs.engine.claims import lock_shared_rows
from runs.models import Ledger, Pace
from runs.models.steps import Call, CallResult
from runs.providers import LOCAL
from runs.providers.base import REPLY_TOKENS, CallError, Chat, ModelSettings, Request, reply_limit

ADDED_TOKENS = 1_000  # what a server may put around a prompt: a chat template, or its own words about the schema
BYTES_PER_TOKEN = 3  # on the safe side of English text's four
LIKELY_REPLY_TOKENS = 1_000
LOOKAHEAD_SECONDS = 0.6  # longer than a shift's nap, so that a paced call starts on time


@dataclass(frozen=True)
class Ticket:
    start_at: float = 0
    held: float = 0
    tokens: int = 0  # booked against the limit per minute


class OverBudgetError(Exception):
    def __init__(self, ceiling: float) -> None:
        self.ceiling = ceiling


class Gate:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._paces: dict[ModelSettings, Pace] = {}

    def bounded(self, call: Call) -> Chat:
        """Under a budget every reply has a limit, or its cost would have none."""
        is_unbounded = self._ledger.budget is not None and call.model.provider != LOCAL and not call.chat.max_tokens
        return replace(call.chat, max_tokens=REPLY_TOKENS) if is_unbounded else call.chat

    def admit(self, call: Call, request: Request) -> Ticket | None:
        """Holds the most that the call can cost, and books its turn. None if its turn is not near."""
        ledger, is_paced = self._ledger, self._ledger.requests_per_minute or self._ledger.tokens_per_minute
        if ledger.budget is None and not is_paced:
            return Ticket()
        size, longest = request_bytes(request), reply_limit(call.model, call.chat)
        ticket = Ticket()
        if ledger.budget is not None:
            ticket = Ticket(held=ceiling(Price(*ledger.prices[str(call.model)]), size, longest))
            if ticket.held and ledger.spent + ledger.held + ticket.held > ledger.budget:
                raise OverBudgetError(ticket.held)
        if is_paced:
            pace = self._pace(call.model)
            start = max(time.time(), pace.requests_free_at, pace.tokens_free_at)
            if start > time.time() + LOOKAHEAD_SECONDS:
                return None
            ticket = Ticket(start, ticket.held, size // BYTES_PER_TOKEN + min(longest, LIKELY_REPLY_TOKENS))
            if ledger.requests_per_minute:
                pace.requests_free_at = start + 60 / ledger.requests_per_minute
            if ledger.tokens_per_minute:
                pace.tokens_free_at = start + 60 * ticket.tokens / ledger.tokens_per_minute
        ledger.held += ticket.held
        return ticket

    def charge(self, call: Call, ticket: Ticket, result: CallResult) -> None:
        """Puts the true figures in place of the ticket's. A call whose cost cannot be known keeps its hold."""
        ledger, attempt = self._ledger, result.attempt
        attempt.ledger = ledger
        if attempt.input_tokens is not None and attempt.output_tokens is not None:
            if price := ledger.prices.get(attempt.model):
                attempt.cost = Price(*price).of(attempt.input_tokens, attempt.output_tokens)
                ledger.spent += attempt.cost
            if ledger.tokens_per_minute:
                surplus = attempt.input_tokens + attempt.output_tokens - ticket.tokens
                self._pace(call.model).tokens_free_at += 60 * surplus / ledger.tokens_per_minute
        elif not isinstance(result.failure, CallError) or result.failure.may_be_billed:
            attempt.held = ticket.held
            return
        ledger.held = max(0.0, round(ledger.held - ticket.held, 12))

    def save_paces(self) -> None:
        for pace in self._paces.values():
            pace.save()

    def _pace(self, model: ModelSettings) -> Pace:
        server = ModelSettings(model.provider, model.name, model.base_url)
        if server not in self._paces:
            lock_shared_rows()
            key = hashlib.sha256(f"{server} {server.base_url}".encode()).hexdigest()
            self._paces[server], _ = Pace.objects.get_or_create(key=key)
        return self._paces[server]


def request_bytes(request: Request) -> int:
    return len(json.dumps(request, ensure_ascii=False).encode())


def ceiling(price: Price, size: int, longest_reply: int) -> float:
    """No token is shorter than a byte."""
    return price.of(size + ADDED_TOKENS, longest_reply)
