"""Rules on the columns of the items that a study file names: its pair, its factors and its questions' own options."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic import TypeAdapter

from annotation.errors import quote, suggest
from annotation.files.study_file.entries import Data, pair_in, sound_entries, sound_specs
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow
from annotation.files.study_file.shape import Problem
from annotation.files.tables.reading import Table
from annotation.files.yaml.reading import Location
from annotation.questions.instrument import expand, make_question, question_looked_at
from annotation.questions.per_item.own_options import options_in
from annotation.spec.analysis import Levels

LEVELS: TypeAdapter[Levels] = TypeAdapter(Levels)
SPECIAL_COLUMNS = (*REQUIRED_COLUMNS, "scenario")


class NamedColumns:
    """What a study file asks of its items' columns, as far as the file is sound."""

    def __init__(self, data: Data) -> None:
        self._specs = sound_specs(data, "questions")
        questions = {index: make_question(spec) for index, spec in self._specs.items()}
        self._with_own_options = {index: question for index, question in questions.items() if question.options_from}
        self._pair = pair_in(data)
        listed = data.get("languages")
        self._languages = [str(code).lower() for code in listed[1:]] if isinstance(listed, list) else []
        self._levels = levels_in(data)

    def _names(self) -> Iterator[tuple[Location, str]]:
        for position, column in enumerate(self._pair):
            yield ("pair", position), column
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

    def check_rows(self, table: Table) -> None:
        """Leaves in `table` the faults in those columns' cells."""
        if any(self._names()):
            for line, row in table:
                for problem in self.cell_problems(row):
                    table.fault(line, problem)

    def cell_problems(self, row: Mapping[str, str]) -> Iterator[str]:
        """What is wrong with one item's cells. A column that it lacks is a fault of the header."""
        for column in self._pair:
            if row.get(column) == "":
                yield f"The column {quote(column)} is empty, and is one of the pair."
        for name, levels in self._levels.items():
            cell = row.get(as_column(name))
            if cell is not None and cell not in levels:
                cause = f"{quote(cell)} is not" if cell else "it is empty, and must be"
                yield f"Column {quote(as_column(name))}: {cause} one of the factor's levels ({', '.join(levels)})."
        for question in self._with_own_options.values():
            if question.options_from in row:
                problem = option_cell_problem(row, question.options_from, question.off_scale or (), self._languages)
                yield from filter(None, [problem])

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

    def warnings(self, items: Sequence[ItemRow]) -> Iterator[Problem]:
        for name, levels in self._levels.items():
            in_use = {item.columns.get(as_column(name)) for item in items}
            for level in levels:
                if level not in in_use:
                    yield ("factors", name), f"no item has the level {quote(level)}, so it can show no effect."

    def factors_that_fit(self, items: Sequence[ItemRow]) -> list[str]:
        """The factors, by their names in the file, of which every item has a level."""
        return [
            name
            for name, levels in self._levels.items()
            if all(item.columns.get(as_column(name)) in levels for item in items)
        ]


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
    row: Mapping[str, str], column: str, off_scale: Collection[str], languages: Collection[str]
) -> str:
    """What is wrong with the options that one item lists, or with their translations, if anything."""
    for name in (column, *(f"{column}.{language}" for language in languages)):
        try:
            options = options_in(row[column], row.get(name, ""))
        except ValueError as problem:
            return f"Column {quote(name)}: {problem}."
    if sum(option.value not in off_scale for option in options) < 2:
        return f"Column {quote(column)}: fewer than two of its options are on the scale."
    return ""
