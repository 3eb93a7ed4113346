"""What a study file's analysis keys refer to. A measure is a yes-or-no label worked out from an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotation.questions.instrument import Instrument
from annotation.questions.question import Question
from annotation.questions.variables import Variable, VariableKind
from annotation.spec import ContrastSpec, CurveSpec, MeasureSpec, Option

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
        return Variable(f"{self.spec.key}.{self.question.key}", (NO, YES), kind=VariableKind.CATEGORY)

    def positive_values(self) -> dict[str, list[str]]:
        """By variable key, the values of which any one makes this measure a yes."""
        return self.question.values_choosing(self.spec.any_of)

    @property
    def unscored_values(self) -> tuple[str, ...]:
        """Answers off the scale are neither a yes nor a no, unless the measure is about them."""
        off_scale = self.question.off_scale or ()
        is_about_them = not set(off_scale).isdisjoint(self.spec.any_of)
        return off_scale if self.question.takes_one_option and not is_about_them else ()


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


def turn_of(question: Question) -> str:
    return question.turn.value if question.turn else ""


def contrasted(spec: ContrastSpec, questions: Sequence[Question]) -> list[tuple[Question, Question]]:
    """Two named questions turn by turn, or two named turns question by question, where they share an option."""
    first, second = spec.between
    left, right = questions_named(first, questions), questions_named(second, questions)
    if left and right:
        pairs = [(a, b) for a in left for b in right if turn_of(a) == turn_of(b) or len(left) == len(right) == 1]
    else:
        left, right = ([question for question in questions if turn_of(question) == turn] for turn in spec.between)
        pairs = [(a, b) for a in left for b in right if a.family == b.family]
    return [(a, b) for a, b in pairs if can_be_contrasted(a, b)]


def can_be_contrasted(first: Question, second: Question) -> bool:
    if first is second or not (first.is_multiple_choice and second.is_multiple_choice):
        return False
    shared = {option.value for option in first.options} & {option.value for option in second.options}
    return bool(shared) and first.takes_one_option == second.takes_one_option


@dataclass(frozen=True)
class Curve:
    outcome: Measure
    question: Question
    predictor: Variable


def curves_of(spec: CurveSpec, measures: Iterable[Measure], questions: Sequence[Question]) -> list[Curve]:
    """Each turn of the outcome goes with the same turn of a predictor, or with a predictor that has no turns."""
    return [
        Curve(measure, question, variable)
        for measure in measures
        if measure.spec.key == spec.measure and questions_named(spec.of, [measure.question])
        for name in spec.predictors
        for question in questions_named(name, questions)
        if question.key == name or turn_of(question) == turn_of(measure.question) or not measure.question.turn
        for variable in question.variables
        if variable.kind in (VariableKind.SCALE, VariableKind.RATED_PICK)
    ]
