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
class Plan:
    title: str
    facts: dict[str, str]
    action: Callable[[str], str]  # takes the actor, and says what happened
    total: str = ""
    total_label: str = "Total, fees included"
    warnings: list[str] = field(default_factory=list)
    subject: object = None  # exactly whom or what it is for

    def carry_out(self, actor: str) -> str:
        """One plan at a time, or two that each fit the spending cap could pass it together."""
        with (settings.DATA_DIR / ".prolific.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return self.action(actor)

    @property
    def fingerprint(self) -> str:
        """A page sends this back with the agreement, which is void if the plan has changed since."""
        return version_of([self.title, self.total, self.subject])


def require_as_planned(planned: Sequence[Participant]) -> None:
    """A plan can wait long for its yes. Nobody who was erased, has left or was withheld meanwhile is acted on."""
    now = Participant.objects.select_related("respondent").in_bulk([one.pk for one in planned])
    for one in planned:
        if one.pk not in now:
            raise BystanderError("Someone was erased in the meantime. Nothing was done.")
        bar = bar_to_paying(now[one.pk])
        if bar and bar != bar_to_paying(one):
            raise BystanderError(f"{one} {bar} in the meantime. Nothing was done.")
