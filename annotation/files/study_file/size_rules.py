"""How long a page of questions gets once loops and an item's columns are filled in, reckoned without filling them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from annotation.errors import quote
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.shape import Problem
from annotation.questions.placeholders import placeholders
from annotation.spec import Option, QuestionSpec, StudySpec
from annotation.studies.texts import translated

PAGE_CHARACTERS = 5_000_000
OPTION_CHARACTERS = 50  # what an option costs apart from its words
LANGUAGES = 200
MEASURED = 1_000  # names under `of`, in all the measures together


@dataclass
class Wording:
    characters: int = 0
    placeholders: Counter[str] = field(default_factory=Counter)

    def add(self, text: str, times: int = 1) -> None:
        self.characters += len(text) * times
        for name in placeholders(text):
            self.placeholders[name] += times

    def add_options(self, options: Sequence[Option], times: int = 1) -> None:
        for option in options:
            self.add(f"{option.value} {option.label} {option.hint}", times)
        self.characters += OPTION_CHARACTERS * len(options) * times


def wording_of(questions: Iterable[QuestionSpec]) -> Wording:
    whole = Wording()
    for question in questions:
        one, turns = one_turn_of(question), 1
        for name, loop in question.for_each.items():
            uses, turns = one.placeholders.pop(name.casefold(), 0), len(loop)
            for turn in loop:
                whole.add(turn.wording, uses)
        whole.characters += one.characters * turns
        whole.placeholders.update({name: count * turns for name, count in one.placeholders.items()})
    return whole


def one_turn_of(question: QuestionSpec) -> Wording:
    wording = Wording()
    wording.add(f"{question.text} {question.hint} {question.section}")
    for key in question.shown_keys():
        wording.add(getattr(question, key), question.times_shown(key))
    for key in question.option_keys():
        wording.add_options(getattr(question, key), question.times_shown(key))
    wording.add(question.key, len(getattr(question, "options", ())))  # it names each option's field
    return wording


def piping_problems(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    """The first item, if any, that would make a page too long in some language."""
    for language in spec.languages:
        questions = translated(spec, language).questions if language in spec.translations else spec.questions
        wording = wording_of(questions)
        for item in items if wording.placeholders else items[:1]:
            cells = item.columns | {"id": item.key, "text": item.text, "scenario": item.scenario}
            piped = sum(
                count * len(cells.get(f"{name}.{language}") or cells.get(name, ""))
                for name, count in wording.placeholders.items()
            )
            if wording.characters + piped > PAGE_CHARACTERS:
                limit = f"the limit of {PAGE_CHARACTERS:,} characters"
                yield ("questions",), f"with the columns of item {quote(item.key)} filled in, they are over {limit}."
                return
