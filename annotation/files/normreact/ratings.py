"""Reads the NormReact release's processed ratings and raw model runs."""

import ast
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

from annotation.errors import BystanderError, quote
from annotation.files.normreact.items import KEPT_COLUMNS, scenario_in, twin_in
from annotation.files.normreact.layout import PROCESSED, ReleaseLayout, release_layout
from annotation.files.ratings.cell_values import Names, is_blank, read_value, respell
from annotation.files.ratings.long_and_wide import finish_reading
from annotation.files.ratings.ratings_file import FileRespondent, Key, RatingsFile
from annotation.files.study_file.items import ItemRow
from annotation.files.tables.reading import Row, Table
from annotation.questions.instrument import Instrument
from annotation.questions.spelling import loosely
from annotation.questions.variables import NOT_PICKED, Answers
from annotation.respondents.ratings import HUMAN, MODEL
from annotation.spec import StudySpec

LITERAL_CHARACTERS = 2_000
OPTIONAL_COLUMNS = ("id", "stimuli_id", "human_id", "rater_type", "label_type")


def read_release_ratings(table: Table, spec: StudySpec, items: Mapping[str, ItemRow], model: str = "") -> RatingsFile:
    """`model` is the label for a raw run, whose file does not name its model."""
    reader = (
        ProcessedReader(table, spec, items) if table.required == PROCESSED else RawReader(table, spec, items, model)
    )
    for line, row in table:
        try:
            reader.add(line, row)
        except ValueError as problem:
            table.fault(line, str(problem))
    reader.finish()
    return finish_reading(reader.file, table)


def known_columns(table: Table, layout: ReleaseLayout) -> set[str]:
    known = {"", *table.required, *OPTIONAL_COLUMNS, *layout.demographics}
    for names in (*KEPT_COLUMNS.values(), *(question.columns for question in layout.questions.values())):
        known.update(names)
    for role in layout.roles.values():
        known.update((role.picks, role.strengths))
    return known


class ReleaseReader:
    def __init__(self, table: Table, name: str, spec: StudySpec, items: Mapping[str, ItemRow]) -> None:
        self.table, self.items, self.layout = table, items, release_layout()
        self.file = RatingsFile(table.path, name, {key: item.scenario for key, item in items.items()})
        self.file.has_foreign_ids = True
        known = known_columns(table, self.layout)
        respell(table, known)
        self.file.unread_columns = [table.headings[n] for n, name in enumerate(table.columns) if name not in known]
        instrument = Instrument(spec.questions)
        self.variables = instrument.variables
        self.picks = {q.key: [v.key for v in q.variables] for q in instrument.questions if q.key in self.layout.roles}
        if lacking := [
            key for key in (*self.layout.roles, *self.layout.questions) if key not in self.picks | self.variables
        ]:
            raise BystanderError(
                f"This file is from the NormReact release, and the study has no question {quote(lacking[0])}. "
                "Make the release's own study with: bystander import-release"
            )
        self.columns = {key: self.column(*entry.columns) for key, entry in self.layout.questions.items()}
        self._meanings = {
            key: {spelling: value for value, spellings in entry.values.items() for spelling in spellings}
            for key, entry in self.layout.questions.items()
        }
        self._spellings = {key: Names(meanings) for key, meanings in self._meanings.items()}
        self._reworded: set[str] = set()

    def column(self, *names: str) -> str:
        if not (present := [name for name in names if name in self.table.columns]):
            self.table.fault(self.table.header_line, f"The header has no column {quote(names[0])}.")
            self.table.raise_faults()
        return present[0]

    def item(self, row: Row) -> str:
        if (key := self.layout.item_id(scenario_in(row), twin_in(row))) not in self.items:
            raise ValueError(f"The study has no item {quote(key)}, for this row's scenario and actor's gender.")
        if row["stimuli"] != self.items[key].text and loosely(row["stimuli"]) != loosely(self.items[key].text):
            self._reworded.add(key)
        return key

    def value(self, key: str, cell: str, column: str) -> Answers:
        spelling = self._spellings[key].find(cell) if key in self._spellings else None
        try:
            value = read_value(self._meanings[key][spelling] if spelling else cell, self.variables[key])
        except ValueError as problem:
            raise ValueError(f"Column {quote(column)}: {problem}.") from None
        return {} if value is None else {key: value}

    def single_answers(self, row: Row) -> Answers:
        return {k: v for key, column in self.columns.items() for k, v in self.value(key, row[column], column).items()}

    def finish(self) -> None:
        if self._reworded:
            self.file.notes["Items whose text in this file differs from the study's"] = len(self._reworded)


class ProcessedReader(ReleaseReader):
    """A rating fills one row for each role and pick, and repeats its other answers on all of them."""

    def __init__(self, table: Table, spec: StudySpec, items: Mapping[str, ItemRow]) -> None:
        super().__init__(table, "NormReact ratings", spec, items)
        self.column("stimuli_id", "id")
        self._source_column = next((name for name in ("rater_type", "label_type") if name in table.columns), "")
        self._roles = {columns.type: key for key, columns in self.layout.roles.items()}
        self._demographics = Instrument(spec.demographics).variables
        self._first_rows: dict[Key, tuple[int, list[str]]] = {}
        self._row_counts: Counter[Key] = Counter()

    def add(self, line: int, row: Row) -> None:
        key = (self._source(row).label, self.item(row), 0)
        self._row_counts[key] += 1
        cells = [row[column] for column in self.columns.values()]
        first_line, first_cells = self._first_rows.setdefault(key, (line, cells))
        if first_line == line:
            self.file.add(line, key, self.single_answers(row))
        elif cells != first_cells:
            for (name, column), earlier in zip(self.columns.items(), first_cells, strict=True):
                if self.value(name, row[column], column) != self.value(name, earlier, column):
                    raise ValueError(f"Column {quote(column)} differs from line {first_line}, of the same rating.")
        if (role := self._roles.get(row["emotion_type"].casefold())) is None:
            raise ValueError(f"Column 'emotion_type' must be one of {', '.join(self._roles)}.")
        if (variable := f"{role}.{self.layout.pick(row['emotion'])}") not in self.variables:
            raise ValueError(f"Column 'emotion': {quote(row['emotion'])} is not one of the options.")
        self.file.add(line, key, self.value(variable, row["strength_value"], "strength_value"))

    def _source(self, row: Row) -> FileRespondent:
        name = row.get(self._source_column, HUMAN)
        if not name:
            raise ValueError(f"Column {quote(self._source_column)} is empty.")
        if name.casefold() != HUMAN:
            return self.file.source(name.casefold() if name.casefold() in self.layout.models else name, MODEL)
        if is_blank(row.get("human_id", "")):
            raise ValueError("Column 'human_id' is empty.")
        source = self.file.source(row["human_id"], HUMAN)
        if source.demographics is None:
            source.demographics = {}
            for column in self.layout.demographics:
                if column in self._demographics and not is_blank(cell := row.get(column, "")):
                    if (value := self.layout.demographic(column, cell)) in self._demographics[column].values:
                        source.demographics[column] = value
                    else:
                        self.file.notes[f"Raters whose {column} fits no option, left blank"] += 1
        return source

    def finish(self) -> None:
        super().finish()
        wanted = sum(map(len, self.picks.values()))
        for key, count in self._row_counts.items() if not self.table.faults else ():
            if count != wanted:
                message = f"The rating that starts here has {count} rows, and needs {wanted}. Is the file cut short?"
                self.table.fault(self._first_rows[key][0], message)
        for label, model in self.layout.models.items():
            if label in self.file.sources:
                settings = {"Model": model.name, "Temperature": f"{model.temperature:g}", "From": "the release's files"}
                self.file.model_facts[label] = {"settings": settings, **model.model_dump(exclude={"name"})}


class RawReader(ReleaseReader):
    """One row for each call. Picks and strengths are written as Python would print them."""

    def __init__(self, table: Table, spec: StudySpec, items: Mapping[str, ItemRow], model: str) -> None:
        super().__init__(table, "NormReact model run", spec, items)
        if not model:
            raise BystanderError(
                f"{table.path.name} is a model's raw run, and does not name the model. Give it a label."
            )
        for columns in self.layout.roles.values():
            self.column(columns.picks), self.column(columns.strengths)
        self._model = model

    def add(self, line: int, row: Row) -> None:
        key, answers = (self.file.source(self._model, MODEL).label, self.item(row), 0), self.single_answers(row)
        for role in self.layout.roles:
            answers |= self._strengths(role, row)
        if answers:
            self.file.add(line, key, answers)
        else:
            self.file.notes["Failed calls, which have no answers"] += 1

    def _strengths(self, role: str, row: Row) -> Answers:
        columns = self.layout.roles[role]
        picked, strengths = literal_in(row, columns.picks), literal_in(row, columns.strengths)
        if not picked and not strengths:
            return {}
        lists = [picked.get(name) or [] for name in ("emotions", "other_emotions")]
        if not all(isinstance(names, list) for names in lists):
            raise ValueError(f"Column {quote(columns.picks)} must hold lists of names.")
        if picked.get("no_emotion"):
            self.file.notes["Answers of no emotion, stored as nothing picked"] += 1
        answers: Answers = dict.fromkeys(self.picks[role], NOT_PICKED.value)
        named = dict.fromkeys((self.layout.pick(str(name)) for names in lists for name in names), "")
        named |= {self.layout.pick(str(name)): "" if level is None else str(level) for name, level in strengths.items()}
        for name, level in named.items():
            if (key := f"{role}.{name}") not in answers:
                self.file.notes["Emotions off the list, left out"] += 1
            elif strength := self.value(key, level, columns.strengths):
                answers |= strength
            else:
                del answers[key]
                self.file.notes["Picks with no strength, left blank"] += 1
        return answers


def literal_in(row: Row, column: str) -> dict[Any, Any]:
    if is_blank(cell := row[column]):
        return {}
    if len(cell) > LITERAL_CHARACTERS:
        raise ValueError(f"Column {quote(column)} is over the limit of {LITERAL_CHARACTERS:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"Column {quote(column)}: {quote(cell)} is not a Python dictionary.")
    return value
