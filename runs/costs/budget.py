"""Enforces a budget. Each call holds the most that it can cost, and is charged its true cost when it lands.

Every function that takes a ledger needs it locked.
"""

import json
from dataclasses import replace

from annotation.errors import counted
from runs.costs.prices import Price, dollars
from runs.models import Ledger, Outcome
from runs.models.steps import Call, CallResult
from runs.prompting.pictures import MOST_IMAGE_TOKENS
from runs.providers import LOCAL
from runs.providers.base import REPLY_TOKENS, CallError, Chat, Request, reply_limit

ADDED_TOKENS = 1_000  # what a server may put around a prompt: a chat template, or its own words about the schema


class OverBudgetError(Exception):
    def __init__(self, ceiling: float) -> None:
        self.ceiling = ceiling


def chat_with_reply_limit(ledger: Ledger, call: Call) -> Chat:
    """The call's chat as it is to be sent. Under a budget every reply has a limit, or its cost would have none."""
    needs_limit = ledger.budget is not None and call.model.provider != LOCAL and not call.chat.max_tokens
    return replace(call.chat, max_tokens=REPLY_TOKENS) if needs_limit else call.chat


def request_bytes(request: Request) -> int:
    return len(json.dumps(request, ensure_ascii=False).encode())


def cost_ceiling(price: Price, size: int, longest_reply: int, pictures: int = 0) -> float:
    """The most that a request with `size` bytes of text can cost. No token is shorter than a byte."""
    return price.of(size + ADDED_TOKENS + pictures * MOST_IMAGE_TOKENS, longest_reply)


def amount_to_hold(ledger: Ledger, call: Call, size: int) -> float:
    """What the budget must set aside for a call of `size` bytes. Raises `OverBudgetError` if it has not that much."""
    if ledger.budget is None:
        return 0
    price = Price(*ledger.prices[str(call.model)])
    ceiling = cost_ceiling(price, size, reply_limit(call.model, call.chat), len(call.chat.pictures))
    if ceiling and ledger.spent + ledger.held + ceiling > ledger.budget:
        raise OverBudgetError(ceiling)
    return ceiling


def charge_call(ledger: Ledger, result: CallResult, held: float) -> None:
    """Puts a call's true cost in place of what was held for it. A call whose cost cannot be known keeps its hold."""
    attempt = result.attempt
    if attempt.input_tokens is not None and attempt.output_tokens is not None:
        price = ledger.prices.get(attempt.model)
        if price:
            attempt.cost = Price(*price).of(attempt.input_tokens, attempt.output_tokens)
            ledger.spent += attempt.cost
    elif not isinstance(result.failure, CallError) or result.failure.may_be_billed:
        attempt.held = held
        return
    ledger.held = max(0.0, round(ledger.held - held, 12))


def out_of_money(ledger: Ledger, ceiling: float) -> str:
    """Tells why the budget has no room for a call that could cost `ceiling`, and what to do about it."""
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
    """Tells why money is still held when no call is in flight."""
    uncosted = ledger.attempts.filter(held__gt=0).order_by("pk")
    last = uncosted.only("outcome", "error").last()
    if last is None:
        return "Calls were lost in flight, as when a worker is killed, and may have been billed."
    if last.outcome == Outcome.FAILED:
        failures = counted(uncosted.filter(outcome=Outcome.FAILED).count(), "call")
        return f"{failures} failed, and may have been billed all the same. The last: {last.error}"
    replies = counted(uncosted.exclude(outcome=Outcome.FAILED).count(), "reply", "replies")
    return f"The server gave no count of tokens with {replies}, so what it charges cannot be known."
