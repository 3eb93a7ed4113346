"""Whatever spends money or reaches raters is first a plan, which is shown and agreed to."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from annotation.errors import BystanderError


class NothingToDoError(BystanderError):
    """What was asked for is done already, as it is after a repeat."""


@dataclass(frozen=True)
class Plan:
    title: str
    facts: dict[str, str]
    carry_out: Callable[[str], str]  # takes the actor, and says what happened
    total: str = ""
    total_label: str = "Total, fees included"
    warnings: list[str] = field(default_factory=list)
    subject: object = None  # exactly whom or what it is for

    @property
    def fingerprint(self) -> str:
        """A page sends this back with the agreement, which is void if the plan has changed since."""
        return hashlib.sha256(repr((self.title, self.total, self.subject)).encode()).hexdigest()
