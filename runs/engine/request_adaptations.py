"""The form in which a call is sent, and how it changes when a server rejects it."""

from collections.abc import Collection

from runs.costs.budget import chat_with_reply_limit
from runs.models import Ledger
from runs.models.steps import Call
from runs.providers.base import Adaptation, FormError, Provider, Request, VagueError

Adaptations = tuple[Adaptation, ...]


class RequestForm:
    """The request that was last built for one call, and the changes of form that have been tried for it."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.request: Request = {}
        self._adaptations: tuple[str, ...] = ()  # those with which the request was built
        self._guesses: list[Adaptations] = []  # made at vague rejections; the last is in use

    @property
    def is_schema_enforced(self) -> bool:
        is_in_prompt = self._call.model.schema_in_prompt or Adaptation.SCHEMA_IN_PROMPT in self._adaptations
        return self._call.chat.schema is not None and not is_in_prompt

    def build(self, provider: Provider, ledger: Ledger) -> Request:
        guess = self._guesses[-1] if self._guesses else ()
        self._adaptations = (*self._known_adaptations(ledger), *guess)
        self.request = self._request_with(self._adaptations, provider, ledger)
        return self.request

    def next_change(self, rejection: FormError | VagueError, provider: Provider, ledger: Ledger) -> Adaptations:
        """The change to try next. It is empty if none is left, since a rejected request is never sent again as it was.

        A guess holds for this call alone until it has worked, since the fault may lie with the item.
        """
        if isinstance(rejection, FormError):
            demanded = self._request_with([*self._adaptations, rejection.adaptation], provider, ledger)
            return (rejection.adaptation,) if demanded != self.request else ()
        for guess in rejection.guesses:
            guessed = self._request_with([*self._known_adaptations(ledger), *guess], provider, ledger)
            if guess not in self._guesses and guessed != self.request:
                self._guesses.append(guess)
                return guess
        return ()

    def remember(self, change: Adaptations, ledger: Ledger) -> None:
        """Keeps a change for every later call of this model."""
        known = set(self._known_adaptations(ledger))
        known.update(adaptation.value for adaptation in change)
        ledger.adaptations = ledger.adaptations | {str(self._call.model): sorted(known)}

    def confirm_guess(self, ledger: Ledger) -> None:
        """Remembers the guess in use, if there is one, once the server has taken it."""
        if self._guesses:
            self.remember(self._guesses[-1], ledger)

    def _known_adaptations(self, ledger: Ledger) -> list[str]:
        return list(ledger.adaptations.get(str(self._call.model), ()))

    def _request_with(self, adaptations: Collection[str], provider: Provider, ledger: Ledger) -> Request:
        return provider.build_request(chat_with_reply_limit(ledger, self._call), adaptations)
