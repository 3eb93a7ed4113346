"""Whatever spends money or reaches raters is first a plan, which is shown and agreed to."""

import fcntl
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from django.conf import settings

from annotation.errors import BystanderError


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
        return hashlib.sha256(repr((self.title, self.total, self.subject)).encode()).hexdigest()
