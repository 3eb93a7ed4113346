"""The shares that a reader cares about: of each option chosen, each option picked, and each measure met."""

from dataclasses import dataclass, replace

from analysis.results import Address, Results
from analysis.stats import Estimate
from annotation.instrument import NOT_PICKED, Question
from annotation.measures import YES, Measure
from annotation.piping import unpiped
from annotation.spec import Option


@dataclass(frozen=True)
class Share:
    label: str
    variable: str
    option: str
    all_others: bool = False  # "picked, at any strength" is everything but the option "not picked"

    def of(self, source: str, results: Results) -> Estimate:
        estimate = results[Address("share", self.variable, self.option, source)]
        return subtracted_from(1, estimate) if self.all_others else estimate

    def gap(self, model: str, results: Results) -> Estimate:
        estimate = results[Address("share_gap", self.variable, self.option, model)]
        return subtracted_from(0, estimate) if self.all_others else estimate


def subtracted_from(total: float, estimate: Estimate) -> Estimate:
    value, low, high = (None if x is None else total - x for x in (estimate.value, estimate.high, estimate.low))
    return replace(estimate, value=value, low=low, high=high)


def caption(option: Option) -> str:
    return unpiped(option.label) or option.value


def title_of(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def turn_title(question: Question) -> str:
    return caption(question.turn) if question.turn else ""


def full_title(question: Question) -> str:
    return title_of(unpiped(question.label), turn_title(question))


def shares_of(question: Question) -> list[Share]:
    if question.takes_picks:
        return [Share(caption(v.pick), v.key, NOT_PICKED.value, all_others=True) for v in question.variables if v.pick]
    return [Share(caption(option), question.key, option.value) for option in question.options]


def share_of(measure: Measure) -> Share:
    return Share(turn_title(measure.question) or unpiped(measure.question.label), measure.variable.key, YES.value)
