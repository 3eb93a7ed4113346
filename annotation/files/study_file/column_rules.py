"""Rules on the columns of the items that a study file names: its factors, and its questions' own options."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, product

from pydantic import TypeAdapter

from annotation.errors import quote, suggest
from annotation.files.study_file.entries import Data, sound_entries, sound_specs
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow
from annotation.files.study_file.shape import Problem
from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand, make_question, question_looked_at
from annotation.questions.off_scale import advice_on_strays, stray_options
from annotation.questions.per_item.own_options import options_in, options_of_item
from annotation.spec import Questionnaire, StudySpec
from annotation.spec.analysis import Levels
from annotation.studies.texts import option_columns, translated

LEVELS: TypeAdapter[Levels] = TypeAdapter(Levels)
SPECIAL_COLUMNS = (*REQUIRED_COLUMNS, "scenario")
LISTS_LOOKED_AT = 500  # for strays on an item's own scale
STRAYS_NAMED = 10


class NamedColumns:
    """What a study file asks of its items' columns, as far as the file is sound."""

    def __init__(self, data: Data, but_factors: Collection[str] = ()) -> None:
        self._specs = sound_specs(data, "questions")
        questions = {index: make_question(spec) for index, spec in self._specs.items()}
        self._with_own_options = {index: question for index, question in questions.items() if question.options_from}
        listed = data.get("languages")
        self._languages = [str(code).lower() for code in listed[1:]] if isinstance(listed, list) else []
        self._levels = {name: levels for name, levels in levels_in(data).items() if name not in but_factors}

    def _names(self) -> Iterator[tuple[Location, str]]:
        for name in self._levels:
            yield ("factors", name), as_column(name)
        for index, question in self._with_own_options.items():
            yield ("questions", index, "options_from"), question.options_from

    def header_problems(self, columns: Collection[str]) -> Iterator[Problem]:
        for location, column in self._names():
            if column in SPECIAL_COLUMNS:
                yield location, f"the column {quote(column)} has a use of its own. Copy it under another name."
            elif column not in columns:
                yield location, f"the items have no column {quote(column)}.{suggest(column, columns)}"

    def row_problems(self, row: Mapping[str, str]) -> list[str]:
        """What is wrong with one item's cells. A column that it lacks is a fault of the header."""
        problems = []
        for name, levels in self._levels.items():
            cell = row.get(as_column(name))
            if cell is not None and cell not in levels:
                cause = f"{quote(cell)} is not" if cell else "it is empty, and must be"
                problems.append(f"Column {quote(as_column(name))}: {cause} one of its levels ({', '.join(levels)}).")
        for question in self._with_own_options.values():
            if question.options_from in row:
                problems.append(option_cell_problem(row, question.options_from, question.off_scale, self._languages))
        return list(filter(None, problems))

    def value_problems(self, items: Sequence[ItemRow]) -> Iterator[Problem]:
        """Finds the values under `off_scale` and `show_if` that no item offers. The items' cells must be sound."""
        columns = {question.options_from for question in self._with_own_options.values()}
        offered = {column: options_offered(column, items) for column in columns}

        def unknown(location: Location, values: Sequence[str], column: str) -> Iterator[Problem]:
            for value in values:
                if value not in offered[column]:
                    advice = suggest(value, sorted(offered[column])[:10_000])
                    yield location, f"no item lists {quote(value)} in its column {quote(column)}.{advice}"

        for index, question in self._with_own_options.items():
            yield from unknown(("questions", index, "off_scale"), question.off_scale or (), question.options_from)
        by_key = {question.key: question for spec in self._specs.values() for question in expand(spec)}
        for index, spec in self._specs.items():
            for name, values in spec.show_if.items():
                looked_at = question_looked_at(name, expand(spec)[0], by_key)
                if looked_at and looked_at.options_from:
                    yield from unknown(("questions", index, "show_if", name), values, looked_at.options_from)


def level_warnings(spec: Questionnaire, items: Sequence[ItemRow]) -> Iterator[Problem]:
    for name, levels in spec.factors.items():
        in_use = {item.columns[name] for item in items}
        for level in levels:
            if level not in in_use:
                yield ("factors", name), f"no item has the level {quote(level)}, so it can show no effect."


def own_scale_warnings(spec: Questionnaire, items: Sequence[ItemRow]) -> Iterator[Problem]:
    """Finds the options, such as "Don't know", that items list on their own scales though they are no points."""
    for index, question in enumerate(map(make_question, spec.questions)):
        if not (question.options_from and question.scale_key):
            continue
        column = question.options_from
        cells = islice(dict.fromkeys(item.columns[column] for item in items), LISTS_LOOKED_AT)
        strays = {one.value: one for cell in cells for one in stray_options(question.for_item({column: cell}))}
        if strays:
            yield ("questions", index, "options_from"), advice_on_strays(question, [*strays.values()][:STRAYS_NAMED])


def as_column(name: str) -> str:
    return name.strip().casefold()


def levels_in(data: Data) -> dict[str, list[str]]:
    """The levels of each well-formed factor, by its name in the file."""
    factors = data["factors"] if isinstance(data.get("factors"), dict) else {}
    names = list(factors)
    return {names[index]: levels for index, levels in sound_entries(list(factors.values()), LEVELS).items()}


def options_offered(column: str, items: Sequence[ItemRow]) -> set[str]:
    cells = {item.columns[column] for item in items}
    return {option.value for cell in cells for option in options_in(cell)}


def option_cell_problem(
    row: Mapping[str, str], column: str, off_scale: Collection[str] | None, languages: Collection[str]
) -> str:
    """What is wrong with the options that one item lists, or with their translations, if anything."""
    for name in (column, *(f"{column}.{language}" for language in languages)):
        try:
            options = options_in(row[column], row.get(name, ""))
        except ValueError as problem:
            return f"Column {quote(name)}: {problem}."
    if sum(option.value not in (off_scale or ()) for option in options) < 2:
        return f"Column {quote(column)}: fewer than two of its options are on the scale."
    return ""


def gold_translation_problems(spec: StudySpec) -> Iterator[Problem]:
    """Finds a gold item whose own options do not match their translation. The options themselves must be sound."""
    for column, language in product(option_columns(spec), spec.translations):
        for index, check in enumerate(translated(spec, language).checks):
            if check.extra_item:
                try:
                    options_of_item(column, check.extra_item.columns)
                except ValueError as problem:
                    yield ("checks", index, "columns"), f"in {quote(f'{column}.{language}')}, {problem}."
