"""What a study file's analysis keys refer to. A measure is a yes-or-no label worked out from an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from annotation.questions.instrument import Instrument
from annotation.questions.question import Question
from annotation.questions.variables import ORDERED_KINDS, Variable, VariableKind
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
        """The answers that are neither a yes nor a no: those off the scale, unless the measure is about them."""
        off_scale = self.question.off_scale or ()
        is_about_them = not set(off_scale).isdisjoint(self.spec.any_of)
        return off_scale if self.question.takes_one_option and not is_about_them else ()


def questions_named(name: str, questions: Iterable[Question]) -> list[Question]:
    """The questions that a name stands for: `would` names every turn of that question, and `would.stranger` one."""
    return [question for question in questions if name in (question.key, question.family)]


def measures_of(specs: Iterable[MeasureSpec], instrument: Instrument) -> list[Measure]:
    return measures_on(specs, instrument.questions)


def measures_on(specs: Iterable[MeasureSpec], questions: Sequence[Question]) -> list[Measure]:
    """Each measure on each of the questions that it names."""
    measures = []
    for spec in specs:
        for name in spec.of:
            measures += [Measure(spec, question) for question in questions_named(name, questions)]
    return measures


def turn_of(question: Question) -> str:
    return question.turn.value if question.turn else ""


def contrasted(spec: ContrastSpec, questions: Sequence[Question]) -> list[tuple[Question, Question]]:
    """The pairs of a contrast: two named questions turn by turn, or two named turns question by question."""
    first, second = spec.between
    left, right = questions_named(first, questions), questions_named(second, questions)
    if len(left) == len(right) == 1:
        pairs = [(left[0], right[0])]
    elif left and right:
        pairs = [(one, other) for one, other in product(left, right) if turn_of(one) == turn_of(other)]
    else:
        left = [question for question in questions if turn_of(question) == first]
        right = [question for question in questions if turn_of(question) == second]
        pairs = [(one, other) for one, other in product(left, right) if one.family == other.family]
    return [pair for pair in pairs if can_be_contrasted(*pair)]


def can_be_contrasted(first: Question, second: Question) -> bool:
    """Whether two questions are answered in the same way, and share an option."""
    if first is second or not (first.is_multiple_choice and second.is_multiple_choice):
        return False
    shared = {option.value for option in first.options} & {option.value for option in second.options}
    return bool(shared) and first.takes_one_option == second.takes_one_option


@dataclass(frozen=True)
class Curve:
    """A measure set against one variable of a question that has a scale."""

    outcome: Measure
    question: Question
    predictor: Variable


def curves_of(spec: CurveSpec, measures: Iterable[Measure], questions: Sequence[Question]) -> list[Curve]:
    """Every curve that a spec asks for: one for each turn of its outcome and each variable of its predictors."""
    curves = []
    for measure in measures:
        if measure.spec.key != spec.measure or not questions_named(spec.of, [measure.question]):
            continue
        for question in predictors_of(measure.question, spec.predictors, questions):
            if question.is_multiple_choice and question.variable_kind in ORDERED_KINDS:
                curves += [Curve(measure, question, variable) for variable in question.variables]
    return curves


def predictors_of(outcome: Question, names: Iterable[str], questions: Sequence[Question]) -> list[Question]:
    """The named questions that go with an outcome. Where both have turns, only the same turn does, unless named."""
    predictors = []
    for name in names:
        for question in questions_named(name, questions):
            if question.key == name or turn_of(question) == turn_of(outcome) or not outcome.turn:
                predictors.append(question)
    return predictors
