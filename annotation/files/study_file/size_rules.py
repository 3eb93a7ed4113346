"""Limits on a study's size. A page's length is reckoned without filling in its loops and columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from annotation import limits
from annotation.errors import quote
from annotation.files.study_file.entries import MEASURE, QUESTION, Data, sound_entries
from annotation.files.study_file.items import ItemRow
from annotation.files.study_file.shape import Problem
from annotation.questions.instrument import make_question
from annotation.questions.placeholders import placeholders
from annotation.spec import Option, QuestionSpec, StudySpec
from annotation.studies.texts import translated

PAGE_CHARACTERS = 5_000_000
OPTION_CHARACTERS = 50  # what an option costs apart from its words
MOST_LANGUAGES = 200
MOST_MEASURED = 1_000  # names under `of`, in all the measures together


@dataclass
class PageSize:
    """The characters on a page, and how often it has each placeholder."""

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

    def filled_with(self, item: ItemRow, language: str) -> int:
        """The characters once an item's columns are filled in."""
        cells = item.columns | {"id": item.key, "text": item.text, "scenario": item.scenario}
        characters = self.characters
        for name, count in self.placeholders.items():
            cell = cells.get(f"{name}.{language}") or cells.get(name, "")
            characters += count * len(cell)
        return characters


def page_size_of(questions: Iterable[QuestionSpec]) -> PageSize:
    whole = PageSize()
    for question in questions:
        one_turn, turns = size_of_one_turn(question), 1
        for name, loop in question.for_each.items():
            turns = len(loop)
            uses = one_turn.placeholders.pop(name.casefold(), 0)
            for turn in loop:
                whole.add(turn.wording, uses)
        whole.characters += one_turn.characters * turns
        whole.placeholders.update({name: count * turns for name, count in one_turn.placeholders.items()})
    return whole


def size_of_one_turn(question: QuestionSpec) -> PageSize:
    size = PageSize()
    size.add(f"{question.text} {question.hint} {question.section}")
    for key in question.shown_keys():
        size.add(getattr(question, key), question.times_shown(key))
    for key in question.option_keys():
        size.add_options(getattr(question, key), question.times_shown(key))
    size.add(question.key, len(getattr(question, "options", ())))  # it names each option's field
    if column := make_question(question).options_from:
        size.placeholders[column] += 1
    return size


def size_problems(data: Data) -> Iterator[Problem]:
    """Finds what is over a limit before any item is filled in. It works on a faulty file too."""
    for name in ("questions", "demographics"):
        specs = sound_entries(data.get(name), QUESTION).values()
        count = sum(map(variable_count, specs))
        if count > limits.VARIABLES:
            yield (name,), f"make {count:,} variables, over the limit of {limits.VARIABLES}."
        elif page_size_of(specs).characters > PAGE_CHARACTERS:
            yield (name,), f"with each for_each unfolded, they are over the limit of {PAGE_CHARACTERS:,} characters."
    measures = sound_entries(data.get("measures"), MEASURE).values()
    if sum(len(measure.of) for measure in measures) > MOST_MEASURED:
        yield ("measures",), f"name more questions in all than the limit of {MOST_MEASURED:,}."
    languages = data.get("languages")
    if isinstance(languages, list) and len(languages) > MOST_LANGUAGES:
        yield ("languages",), f"are over the limit of {MOST_LANGUAGES}."


def variable_count(spec: QuestionSpec) -> int:
    """How many variables a question makes, counted without unfolding its `for_each`."""
    turns = max(map(len, spec.for_each.values()), default=1)
    return len(make_question(spec).variables) * turns


def piping_problems(spec: StudySpec, items: Sequence[ItemRow]) -> Iterator[Problem]:
    """Finds the first item, if any, that would make a page too long in some language."""
    for language in spec.languages:
        questions = translated(spec, language).questions if language in spec.translations else spec.questions
        size = page_size_of(questions)
        differing_items = items if size.placeholders else items[:1]
        for item in differing_items:
            if size.filled_with(item, language) > PAGE_CHARACTERS:
                limit = f"the limit of {PAGE_CHARACTERS:,} characters"
                yield ("questions",), f"with the columns of item {quote(item.key)} filled in, they are over {limit}."
                return
