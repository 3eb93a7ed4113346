"""Derived measures: yes-or-no labels worked out from an answer, such as "this action is a sanction"."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation.instrument import Instrument, Question, Variable
from annotation.spec import MeasureSpec, Option

NO, YES = Option(value="0", label="No"), Option(value="1", label="Yes")


@dataclass(frozen=True)
class Measure:
    """One measure on one question."""

    spec: MeasureSpec
    question: Question

    @property
    def label(self) -> str:
        return self.spec.label or self.spec.key

    @property
    def variable(self) -> Variable:
        return Variable(f"{self.spec.key}.{self.question.key}", (NO, YES))

    def positive_values(self) -> dict[str, list[str]]:
        """By variable key, the values of which any one makes this measure a yes."""
        if not self.question.takes_picks:
            return {self.question.key: self.spec.any_of}
        return {
            variable.key: list(variable.values[1:])
            for variable in self.question.variables
            if variable.pick and variable.pick.value in self.spec.any_of
        }


def questions_named(name: str, questions: Iterable[Question]) -> list[Question]:
    """`would` names every turn of that question, and `would.stranger` one."""
    return [question for question in questions if name in (question.key, question.family)]


def measures_of(specs: Iterable[MeasureSpec], instrument: Instrument) -> list[Measure]:
    return [
        Measure(spec, question)
        for spec in specs
        for name in spec.of
        for question in questions_named(name, instrument.questions)
    ]
