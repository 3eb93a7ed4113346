"""Limits the calls and tokens per minute. All workloads and workers share one pace for a model at a server."""

import hashlib
import time

from runs.engine.claims import lock_shared_rows
from runs.models import Attempt, Ledger, Pace
from runs.models.steps import Call
from runs.prompting.pictures import LIKELY_IMAGE_TOKENS
from runs.providers.base import ModelSettings, reply_limit

BYTES_PER_TOKEN = 3  # on the safe side of English text's four
LIKELY_REPLY_TOKENS = 1_000
LOOKAHEAD_SECONDS = 0.6  # longer than a work loop's nap, so that a paced call starts on time


def tokens_to_book(call: Call, size: int) -> int:
    """Guesses the tokens that a call of `size` bytes will use, with its reply."""
    read = size // BYTES_PER_TOKEN + len(call.chat.pictures) * LIKELY_IMAGE_TOKENS
    return read + min(reply_limit(call.model, call.chat), LIKELY_REPLY_TOKENS)


class RateLimiter:
    """Spaces out calls by a locked ledger's limits. It lasts for one transaction, which must end with `save`."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._paces: dict[ModelSettings, Pace] = {}

    @property
    def has_limits(self) -> bool:
        return bool(self._ledger.requests_per_minute or self._ledger.tokens_per_minute)

    def book_turn(self, model: ModelSettings, tokens: int) -> float | None:
        """Returns when the call may start, in seconds since 1970. If that is not near, it books nothing: None."""
        ledger, pace = self._ledger, self._pace_of(model)
        start = max(time.time(), pace.requests_free_at, pace.tokens_free_at)
        if start > time.time() + LOOKAHEAD_SECONDS:
            return None
        if ledger.requests_per_minute:
            pace.requests_free_at = start + 60 / ledger.requests_per_minute
        if ledger.tokens_per_minute:
            pace.tokens_free_at = start + 60 * tokens / ledger.tokens_per_minute
        return start

    def correct_booking(self, model: ModelSettings, booked_tokens: int, attempt: Attempt) -> None:
        """Puts the tokens that a call really used, if they are known, in place of those that were booked."""
        if attempt.input_tokens is None or attempt.output_tokens is None or not self._ledger.tokens_per_minute:
            return
        surplus = attempt.input_tokens + attempt.output_tokens - booked_tokens
        self._pace_of(model).tokens_free_at += 60 * surplus / self._ledger.tokens_per_minute

    def save(self) -> None:
        for pace in self._paces.values():
            pace.save()

    def _pace_of(self, model: ModelSettings) -> Pace:
        server = ModelSettings(model.provider, model.name, model.base_url)
        if server not in self._paces:
            lock_shared_rows()
            key = hashlib.sha256(f"{server} {server.base_url}".encode()).hexdigest()
            self._paces[server], _ = Pace.objects.get_or_create(key=key)
        return self._paces[server]
