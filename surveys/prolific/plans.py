"""Whatever spends money or reaches raters is first a plan, which is shown and agreed to."""

import fcntl
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from django.conf import settings

from annotation.console.stale_forms import version_of
from annotation.errors import BystanderError
from surveys.models import Participant
from surveys.recruitment.payments import bar_to_paying


class NothingToDoError(BystanderError):
    """What was asked for is done already, as it is after a repeat."""


@dataclass(frozen=True)
class ActionPlan:
    """An action on Prolific, with all that someone is shown before they agree to it."""

    title: str
    facts: dict[str, str]
    action: Callable[[str], str]  # takes the actor, and says what happened
    total: str = ""
    total_label: str = "Total, fees included"
    warnings: list[str] = field(default_factory=list)
    subject: object = None  # exactly whom or what it is for

    def carry_out(self, actor: str) -> str:
        """Does the action, and says what happened.

        Plans go one at a time, or two that each fit the spending cap could pass it together.
        """
        with (settings.DATA_DIR / ".prolific.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return self.action(actor)

    @property
    def fingerprint(self) -> str:
        """A hash of what is agreed to.

        A page sends it back, and the agreement is void if the plan has changed since.
        """
        return version_of([self.title, self.total, self.subject])


def require_as_planned(planned: Sequence[Participant]) -> None:
    """Refuses if any of them was erased, has left or was withheld meanwhile. A plan can wait long for its yes."""
    current = Participant.objects.select_related("respondent").in_bulk([participant.pk for participant in planned])
    for participant in planned:
        if participant.pk not in current:
            raise BystanderError("Someone was erased in the meantime. Nothing was done.")
        bar = bar_to_paying(current[participant.pk])
        if bar and bar != bar_to_paying(participant):
            raise BystanderError(f"{participant} {bar} in the meantime. Nothing was done.")
