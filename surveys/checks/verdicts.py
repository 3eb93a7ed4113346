"""Quality checks: what each one makes of the evidence on a participant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotation.errors import counted, quote
from annotation.questions.instrument import NOT_PICKED, Answers
from annotation.spec import (
    AskedCheck,
    Check,
    ComprehensionCheck,
    DuplicateCheck,
    GoldCheck,
    HoneypotCheck,
    InstructedCheck,
    MinimumTimeCheck,
    ScreenerCheck,
    StraightLiningCheck,
)
from surveys.models import Participant

Finding = tuple[bool | None, str]
NOT_ANSWERED: Finding = (None, "not answered")
NOT_FINISHED: Finding = (None, "not finished")


@dataclass(frozen=True)
class Verdict:
    check: Check
    passed: bool | None  # None when there is nothing to judge
    finding: str

    @property
    def key(self) -> str:
        return self.check.key

    @property
    def excludes(self) -> bool:
        return self.passed is False and self.check.action == "exclude"


def verdicts(participant: Participant, checks: Sequence[Check] | None = None) -> list[Verdict]:
    """By the study's own checks, unless others are given to try out."""
    return [judge(check, participant) for check in (participant.study.spec.checks if checks is None else checks)]


def judge(check: Check, participant: Participant) -> Verdict:
    return Verdict(check, *examine(check, participant, participant.check_answers.get(check.key)))


def examine(check: Check, participant: Participant, evidence: Any) -> Finding:
    match check:
        case MinimumTimeCheck():
            return examine_time(check, participant)
        case StraightLiningCheck():
            return examine_positions(check, participant)
        case ScreenerCheck():
            return examine_screener(check, participant)
        case _ if evidence is None:
            return NOT_ANSWERED
        case InstructedCheck():
            return is_right(check, evidence), f"answered {listed(evidence)}, expected {listed(check.expect)}"
        case ComprehensionCheck():
            passed = is_right(check, evidence[-1])
            finding = f"answered {', then '.join(map(listed, evidence))}, expected {listed(check.expect)}"
            return passed or (False if len(evidence) >= check.tries else None), finding
        case GoldCheck():
            return examine_gold(check, evidence)
        case HoneypotCheck():
            return not evidence, "filled in a field that people cannot see" if evidence else "left the field empty"
        case DuplicateCheck():
            return not evidence, evidence or "matches no earlier participant"


def listed(answer: str | list[str]) -> str:
    return quote(answer) if isinstance(answer, str) else " and ".join(map(quote, answer)) or "nothing"


def answer_to(check: AskedCheck, answers: Answers) -> str | list[str]:
    if isinstance(check.expect, str):
        return answers[check.key] or ""
    return [option.value for option in check.options if answers[f"{check.key}.{option.value}"] != NOT_PICKED.value]


def is_right(check: AskedCheck, answer: str | list[str]) -> bool:
    if isinstance(check.expect, str):
        return answer in (check.expect, *check.also_accept)
    return set(answer) - set(check.also_accept) == set(check.expect)


def examine_gold(check: GoldCheck, answers: Answers) -> Finding:
    misses = [
        f"answered {quote(answers.get(key) or '')} to {key}, expected {' or '.join(map(quote, accepted))}"
        for key, accepted in check.expect.items()
        if answers.get(key) not in accepted
    ]
    return not misses, "; ".join(misses) or "gave the known answers"


def examine_time(check: MinimumTimeCheck, participant: Participant) -> Finding:
    if participant.outcome != Participant.Outcome.COMPLETED:
        return NOT_FINISHED
    if check.per == "study":
        seconds, did = participant.seconds_taken, "finished"
    else:
        answered = [page for page in participant.pages if page["kind"] == "item" and not page.get("is_replaced")]
        seconds = min((page["seconds"] for page in answered if "seconds" in page), default=None)
        did = "answered their quickest item"
    if seconds is None:
        return None, "not timed"
    return seconds >= check.seconds, f"{did} in {int(seconds)} s, and the minimum is {check.seconds:g} s"


def examine_positions(check: StraightLiningCheck, participant: Participant) -> Finding:
    """Counts positions on the screen, not values, since options may have been shuffled."""
    if participant.outcome != Participant.Outcome.COMPLETED:
        return NOT_FINISHED
    positions = Counter(
        response.option_order.get(question.key, question.variables[0].values).index(answer)
        for response in participant.respondent.responses.all()
        for question in participant.study.instrument.questions
        if question.type in ("choice", "scale") and (answer := response.answers.get(question.key)) is not None
    )
    if (total := positions.total()) < check.min_answers:
        return None, f"gave {counted(total, 'single answer')}, too few to tell"
    position, times = positions.most_common(1)[0]
    return times / total < check.share, f"chose option {position + 1} in {times} of {total} answers"


def examine_screener(check: ScreenerCheck, participant: Participant) -> Finding:
    answers = participant.respondent.demographics
    question = participant.study.demographics.families()[check.question][0]
    if not any(variable.key in answers for variable in question.variables):
        return NOT_ANSWERED
    given = [
        variable.pick.value if variable.pick else value
        for variable in question.variables
        if (value := answers.get(variable.key)) is not None and not (variable.pick and value == NOT_PICKED.value)
    ]
    return any(value in check.allow for value in given), f"answered {listed(given)} to {check.question}"
