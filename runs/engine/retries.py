"""When to try a call again, and when to give up on a server."""

import random

from runs.models import Claimable, Ledger, Outcome
from runs.models.steps import CallResult
from runs.providers.base import CallError, DeadlineError, PassingError
from runs.replies.parsing import BrokenJsonError

MAX_TRIES = 5
MAX_TRIES_AT_DEADLINE = 2  # each takes the whole time allowed, and may be billed
FIRST_BACKOFF_SECONDS = 0.5
FAILURES_IN_A_ROW_TO_STOP = 12  # by then the fault lies with the server, not with the items


def seconds_until_retry(result: CallResult, tries: int, *, was_schema_enforced: bool) -> float | None:
    """How long to wait before the next try, or None if the result stands.

    An unparsed reply stands, since asking again would favour answers that are easy to format. Broken JSON from a server
    that undertook to follow a schema is the server's fault, and no answer of the model's.
    """
    failure = result.failure
    may_pass = isinstance(failure, PassingError) or (isinstance(failure, BrokenJsonError) and was_schema_enforced)
    most_tries = MAX_TRIES_AT_DEADLINE if isinstance(failure, DeadlineError) else MAX_TRIES
    if not may_pass or tries >= most_tries:
        return None
    asked_for = failure.retry_after if isinstance(failure, PassingError) else 0
    backoff = FIRST_BACKOFF_SECONDS * 2.0 ** (tries - 1) * random.uniform(0.5, 1.5)
    return max(asked_for, 0.0) + backoff


class FailureStreak:
    """The calls in a row that failed for good."""

    def __init__(self) -> None:
        self._topics: list[object] = []

    def reason_to_stop(self, unit: Claimable, result: CallResult, ledger: Ledger) -> str:
        """Counts a call's last result. Returns why the workload must stop, or nothing if it may go on."""
        if not isinstance(result.failure, CallError):
            self._topics.clear()
            return ""
        self._topics.append(unit.topic)
        if isinstance(result.failure, PassingError):
            is_hopeless = len(self._topics) >= FAILURES_IN_A_ROW_TO_STOP
        else:  # a rejected request may be down to its item, and a stretch of those must not block the rest for good
            answered = ledger.attempts.filter(model=result.attempt.model, outcome=Outcome.ANSWERED)
            is_hopeless = len(set(self._topics)) >= FAILURES_IN_A_ROW_TO_STOP and not answered.exists()
        return f"{len(self._topics)} calls in a row failed. The last: {result.attempt.error}" if is_hopeless else ""
