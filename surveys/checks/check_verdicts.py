"""What each of a study's checks makes of a participant."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.spec import Check
from surveys.checks.rater_record import ParticipantRecord
from surveys.models import Participant


@dataclass(frozen=True)
class CheckVerdict:
    check: Check
    passed: bool | None  # None when there is nothing to judge
    finding: str

    @property
    def key(self) -> str:
        return self.check.key

    @property
    def is_open(self) -> bool:
        return self.passed is None

    @property
    def excludes(self) -> bool:
        return self.passed is False and self.check.action == "exclude"


def verdicts(participant: Participant, checks: Sequence[Check] | None = None) -> list[CheckVerdict]:
    """The verdicts of the study's own checks, unless others are given to try out."""
    if checks is None:
        checks = participant.study.spec.checks
    return [verdict_of(check, participant) for check in checks]


def verdict_of(check: Check, participant: Participant) -> CheckVerdict:
    finding = check.examine(ParticipantRecord(participant))
    return CheckVerdict(check, finding.passed, finding.detail)
