"""The form in which a call is sent, and how it changes when a server rejects it."""

from collections.abc import Collection

from runs.costs.budget import Gate
from runs.models import Ledger
from runs.models.steps import Call
from runs.providers.base import Adaptation, FormError, Provider, Request, VagueError

Change = tuple[Adaptation, ...]


class Adaptable:
    """A call, with the request that was last built for it."""

    call: Call
    request: Request
    adaptations: tuple[str, ...]  # those with which the request was built
    guesses: list[Change]  # at a vague rejection; the last is in use

    @property
    def is_schema_enforced(self) -> bool:
        is_in_prompt = self.call.model.schema_in_prompt or Adaptation.SCHEMA_IN_PROMPT in self.adaptations
        return self.call.chat.schema is not None and not is_in_prompt

    def build(self, provider: Provider, ledger: Ledger) -> Request:
        guess = self.guesses[-1] if self.guesses else ()
        self.adaptations = (*self._known(ledger), *guess)
        self.request = self._request_with(self.adaptations, provider, ledger)
        return self.request

    def next_change(self, rejection: FormError | VagueError, provider: Provider, ledger: Ledger) -> Change:
        """Empty if nothing would change, since a rejected request is never sent again as it was.

        A guess holds for this call alone until it has worked, since the fault may lie with the item.
        """
        if isinstance(rejection, FormError):
            demanded = self._request_with([*self.adaptations, rejection.adaptation], provider, ledger)
            return (rejection.adaptation,) if demanded != self.request else ()
        for guess in rejection.guesses:
            guessed = self._request_with([*self._known(ledger), *guess], provider, ledger)
            if guess not in self.guesses and guessed != self.request:
                self.guesses.append(guess)
                return guess
        return ()

    def remember(self, change: Change, ledger: Ledger) -> None:
        """For every later call of this model."""
        known = {*self._known(ledger), *(adaptation.value for adaptation in change)}
        ledger.adaptations = ledger.adaptations | {str(self.call.model): sorted(known)}

    def _known(self, ledger: Ledger) -> list[str]:
        return list(ledger.adaptations.get(str(self.call.model), ()))

    def _request_with(self, adaptations: Collection[str], provider: Provider, ledger: Ledger) -> Request:
        return provider.build_request(Gate(ledger).bounded(self.call), adaptations)
