"""Quality checks. A finished participant who fails any is excluded, with what was found."""

from dataclasses import dataclass

from annotation.errors import quote
from annotation.spec import Check, InstructedCheck, MinimumTimeCheck
from surveys.models import Participant


@dataclass(frozen=True)
class Verdict:
    key: str
    passed: bool | None  # None until the participant gets that far
    finding: str


def verdicts(participant: Participant) -> list[Verdict]:
    return [judge(check, participant) for check in participant.study.spec.checks]


def failed_checks(participant: Participant) -> dict[str, str]:
    return {verdict.key: verdict.finding for verdict in verdicts(participant) if verdict.passed is False}


def judge(check: Check, participant: Participant) -> Verdict:
    match check:
        case InstructedCheck():
            if (given := participant.check_answers.get(check.key)) is None:
                return Verdict(check.key, None, "not answered yet")
            return Verdict(check.key, given == check.expect, f"answered {quote(given)}, expected {quote(check.expect)}")
        case MinimumTimeCheck():
            if (seconds := participant.seconds_taken) is None:
                return Verdict(check.key, None, "not finished yet")
            finding = f"finished in {int(seconds)} s, and the minimum is {check.seconds:g} s"
            return Verdict(check.key, seconds >= check.seconds, finding)
