"""Scores that sum up a rater's answers to several demographic questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from annotation.questions.instrument import Instrument
from annotation.questions.spelling import as_number
from annotation.questions.variables import Answers, NumberVariable, Variable
from annotation.spec import ScoredScaleSpec


@dataclass(frozen=True)
class ScoredScale:
    """The mean of some answers that run between the same two ends, with the reversed ones taken from the other end."""

    key: str
    label: str
    variables: tuple[Variable, ...]
    reversed_keys: frozenset[str]

    @cached_property
    def lowest(self) -> float:
        return min(ends_of(variable)[0] for variable in self.variables)

    @cached_property
    def highest(self) -> float:
        return max(ends_of(variable)[1] for variable in self.variables)

    def values_in(self, answers: Answers) -> list[float | None]:
        """What each question adds to the score. None if it was not answered, or the answer is off its scale."""
        values = []
        for variable in self.variables:
            value = value_of(variable, answers.get(variable.key))
            is_turned = value is not None and variable.key in self.reversed_keys
            values.append(sum(ends_of(variable)) - (value or 0) if is_turned else value)
        return values

    def score(self, answers: Answers) -> float | None:
        """None unless at least half of the questions have an answer."""
        given = [value for value in self.values_in(answers) if value is not None]
        return fsum(given) / len(given) if 2 * len(given) >= len(self.variables) else None


def scored_scales(specs: Sequence[ScoredScaleSpec], demographics: Instrument) -> list[ScoredScale]:
    def variables_named(names: Sequence[str]) -> list[Variable]:
        named = [question for question in demographics.questions if question.key in names or question.family in names]
        return [variable for question in named for variable in question.variables]

    scales = []
    for spec in specs:
        reversed_keys = frozenset(variable.key for variable in variables_named(spec.reversed))
        scales.append(ScoredScale(spec.key, spec.label or spec.key, tuple(variables_named(spec.of)), reversed_keys))
    return scales


def ends_of(variable: Variable) -> tuple[float, float]:
    if isinstance(variable, NumberVariable):
        return variable.minimum, variable.maximum
    values = variable.scale_values or []
    return min(values), max(values)


def value_of(variable: Variable, answer: str | None) -> float | None:
    if isinstance(variable, NumberVariable):
        return as_number(answer or "")
    by_point = zip(variable.points, variable.scale_values or [], strict=True)
    return next((value for point, value in by_point if point.value == answer), None)
