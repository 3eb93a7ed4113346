"""A study's questions, flattened to the variables from which forms, prompts, exports and statistics derive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from annotation.questions.placeholders import fill_one
from annotation.questions.question import Question
from annotation.spec import LoopEntry, Option, QuestionSpec
from annotation.spec.questions import QUESTION_TYPES


@dataclass(frozen=True)
class Section:
    title: str
    questions: list[Question]


class Instrument:
    def __init__(self, specs: Sequence[QuestionSpec]) -> None:
        self.sections = into_sections(chain.from_iterable(map(expand, specs)))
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
    for name in spec.own_keys():
        value = getattr(spec, name)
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
        **own_fields,
    )
    require_matching_variables(question)
    return question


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
