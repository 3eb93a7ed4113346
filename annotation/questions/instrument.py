"""A study's questions, flattened to the variables from which forms, prompts, exports and statistics derive."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from annotation.questions.conditions import DisplayCondition
from annotation.questions.placeholders import fill_one, placeholders
from annotation.questions.question import Question
from annotation.questions.variables import Answers
from annotation.spec import LoopEntry, Option, QuestionSpec
from annotation.spec.questions import QUESTION_TYPES


@dataclass(frozen=True)
class Section:
    title: str
    questions: list[Question]


class Instrument:
    def __init__(self, specs: Sequence[QuestionSpec]) -> None:
        self.sections = into_sections(with_conditions(list(chain.from_iterable(map(expand, specs)))))
        self.questions = questions_in(self.sections)
        self.variables = {variable.key: variable for question in self.questions for variable in question.variables}

    def families(self) -> dict[str, list[Question]]:
        """By its key in the study file, each question with all its turns."""
        families: dict[str, list[Question]] = {}
        for question in self.questions:
            families.setdefault(question.family, []).append(question)
        return families


def questions_in(sections: Iterable[Section]) -> list[Question]:
    return list(chain.from_iterable(section.questions for section in sections))


def shown_answers(questions: Iterable[Question], answers: Answers) -> Answers:
    """The answers without those of the questions that `show_if` hides. `questions` are in the order asked."""
    shown = dict(answers)
    for question in questions:
        if not question.is_shown(shown):
            for variable in question.variables:
                shown.pop(variable.key, None)
    return shown


def with_conditions(questions: list[Question]) -> list[Question]:
    """The questions, with each of their conditions completed by the question that it looks at."""
    by_key = {question.key: question for question in questions}

    def completed(condition: DisplayCondition, asker: Question) -> DisplayCondition:
        looked_at = question_looked_at(condition.key, asker, by_key)
        return looked_at.condition_on(condition.values) if looked_at else condition

    return [
        replace(question, show_if=tuple(completed(condition, question) for condition in question.show_if))
        if question.show_if
        else question
        for question in questions
    ]


def question_looked_at(name: str, asker: Question, by_key: Mapping[str, Question]) -> Question | None:
    """The question that a name in `show_if` stands for. Within a `for_each`, a family stands for the same turn."""
    same_turn = by_key.get(f"{name}.{asker.turn.value}") if asker.turn else None
    return same_turn if same_turn and same_turn.family == name else by_key.get(name)


def expand(spec: QuestionSpec) -> list[Question]:
    """A question for each turn of the spec's `for_each`, or just one if it has none."""
    questions = []
    for loop_name, turns in spec.for_each.items():
        questions += [make_question(spec, loop_name.casefold(), turn) for turn in turns]
    return questions or [make_question(spec)]


def make_question(spec: QuestionSpec, loop_name: str = "", turn: LoopEntry | None = None) -> Question:
    """The question of one turn, in the class of its type. With no turn, a loop's placeholder stays as it is."""

    def for_turn(text: str) -> str:
        return fill_one(text, loop_name, turn.wording) if turn else text

    def option_for_turn(option: Option) -> Option:
        return option.model_copy(update={"label": for_turn(option.label), "hint": for_turn(option.hint)})

    own_fields: dict[str, Any] = {}
    for name, value in spec.own_values().items():
        if name in spec.shown_keys():
            value = for_turn(value)
        elif name in spec.option_keys():
            value = [option_for_turn(option) for option in value]
        own_fields[name] = tuple(value) if isinstance(value, list) else value

    question: Question = QUESTION_TYPES[spec.type](
        key=f"{spec.key}.{turn.value}" if turn else spec.key,
        family=spec.key,
        turn=turn,
        text=for_turn(spec.text),
        label=spec.label or spec.text,
        hint=for_turn(spec.hint),
        section=for_turn(spec.section) or (turn.caption if turn else ""),
        optional=spec.optional,
        show_if=tuple(
            DisplayCondition(name, tuple(Option.model_construct(value=value) for value in dict.fromkeys(values)))
            for name, values in spec.show_if.items()
        ),
        **own_fields,
    )
    if turn and question.is_in_grid:
        question = as_row_of_grid(question, spec, loop_name, turn)
    require_matching_variables(question)
    return question


def as_row_of_grid(question: Question, spec: QuestionSpec, loop_name: str, turn: LoopEntry) -> Question:
    """The rows share one section, so each one's own text must say which turn it is."""
    text = question.text if loop_name in placeholders(spec.text) else f"{spec.text} {turn.wording}"
    has_own_words = any(map(str.isalnum, fill_one(spec.text, loop_name, "")))
    heading = fill_one(spec.text, loop_name, "…") if has_own_words else ""
    return replace(question, text=text, section=spec.section, grid_text=heading)


def require_matching_variables(question: Question) -> None:
    """Refuses a type whose variables disagree with its keys, since a report would put figures under wrong labels."""
    if not question.is_multiple_choice:
        return
    has_own_off_scale = set(question.variables[0].off_scale) == set(question.off_scale or ())
    if question.options_in_variables != question.options or not has_own_off_scale:
        raise TypeError(
            f"The variables of a {question.type!r} question must have its `options`, in order, and its `off_scale`. "
            "If they work out options of their own, its spec must have no key `options`."
        )


def into_sections(questions: Iterable[Question]) -> list[Section]:
    """Brings together the questions that share a section title, where the first of them stands."""
    sections: list[Section] = []
    for question in questions:
        candidates = sections if question.section else sections[-1:]
        home = next((section for section in candidates if section.title == question.section), None)
        if home is None:
            home = Section(question.section, [])
            sections.append(home)
        home.questions.append(question)
    return sections
