"""Reads the NormReact release's processed ratings and raw model runs."""

import ast
import warnings
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import Any

from annotation.errors import BystanderError, quote
from annotation.files.normreact.items import KEPT_COLUMNS, scenario_in, twin_in
from annotation.files.normreact.layout import PROCESSED, ReleaseLayout, release_layout
from annotation.files.ratings.cell_values import NameFinder, is_blank, read_value, respell_columns
from annotation.files.ratings.long_and_wide import finish_reading
from annotation.files.ratings.ratings_file import FileRespondent, RatingKey, RatingsFile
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
    """Reads processed ratings or a raw run. `model` is the label for a raw run, whose file does not name its model."""
    reader: ProcessedReader | RawReader
    if table.required == PROCESSED:
        reader = ProcessedReader(table, spec, items)
    else:
        reader = RawReader(table, spec, items, model)
    for line, row in table:
        try:
            reader.add(line, row)
        except ValueError as problem:
            table.fault(line, str(problem))
    reader.finish()
    return finish_reading(reader.file, table)


def known_columns(table: Table, layout: ReleaseLayout) -> set[str]:
    known = {"", *table.required, *OPTIONAL_COLUMNS, *layout.demographics}
    for names in KEPT_COLUMNS.values():
        known.update(names)
    for question in layout.questions.values():
        known.update(question.columns)
    for role in layout.roles.values():
        known.update((role.picks, role.strengths))
    return known


class ReleaseReader:
    """What both kinds of file share: finding a row's item, and reading its answers."""

    def __init__(self, table: Table, name: str, spec: StudySpec, items: Mapping[str, ItemRow]) -> None:
        self.table, self.items, self.layout = table, items, release_layout()
        self.file = RatingsFile(table.path, name, {key: item.scenario for key, item in items.items()})
        self.file.has_foreign_ids = True
        known = known_columns(table, self.layout)
        respell_columns(table, known)
        self.file.unread_columns = [
            heading for heading, name in zip(table.headings, table.columns, strict=True) if name not in known
        ]
        instrument = Instrument(spec.questions)
        self.variables = instrument.variables
        self.picks: dict[str, list[str]] = {}  # each role's variables
        for question in instrument.questions:
            if question.key in self.layout.roles:
                self.picks[question.key] = [variable.key for variable in question.variables]
        self._require_release_questions()
        self.columns = {key: self.require_column(*entry.columns) for key, entry in self.layout.questions.items()}
        self._meanings = {key: entry.values_by_spelling() for key, entry in self.layout.questions.items()}
        self._spellings = {key: NameFinder(meanings) for key, meanings in self._meanings.items()}
        self._reworded: set[str] = set()

    def _require_release_questions(self) -> None:
        for key in (*self.layout.roles, *self.layout.questions):
            if key not in self.picks and key not in self.variables:
                raise BystanderError(
                    f"This file is from the NormReact release, and the study has no question {quote(key)}. "
                    "Make the release's own study with: bystander import-release"
                )

    def require_column(self, *names: str) -> str:
        """The first of these columns that the file has."""
        present = [name for name in names if name in self.table.columns]
        if not present:
            self.table.fault(self.table.header_line, f"The header has no column {quote(names[0])}.")
            self.table.raise_faults()
        return present[0]

    def item(self, row: Row) -> str:
        key = self.layout.item_id(scenario_in(row), twin_in(row))
        if key not in self.items:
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
        answers: Answers = {}
        for key, column in self.columns.items():
            answers |= self.value(key, row[column], column)
        return answers

    def finish(self) -> None:
        if self._reworded:
            self.file.notes["Items whose text in this file differs from the study's"] = len(self._reworded)


class ProcessedReader(ReleaseReader):
    """Reads processed ratings. A rating fills one row for each role and pick, and repeats its other answers on each."""

    def __init__(self, table: Table, spec: StudySpec, items: Mapping[str, ItemRow]) -> None:
        super().__init__(table, "NormReact ratings", spec, items)
        self.require_column("stimuli_id", "id")
        self._source_column = next((name for name in ("rater_type", "label_type") if name in table.columns), "")
        self._roles = {columns.type: key for key, columns in self.layout.roles.items()}
        self._demographics = Instrument(spec.demographics).variables
        self._first_rows: dict[RatingKey, tuple[int, list[str]]] = {}
        self._row_counts: Counter[RatingKey] = Counter()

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
        role = self._roles.get(row["emotion_type"].casefold())
        if role is None:
            raise ValueError(f"Column 'emotion_type' must be one of {', '.join(self._roles)}.")
        variable = f"{role}.{self.layout.pick(row['emotion'])}"
        if variable not in self.variables:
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
            source.demographics = self._demographics_in(row)
        return source

    def _demographics_in(self, row: Row) -> Answers:
        answers: Answers = {}
        for column in self.layout.demographics:
            cell = row.get(column, "")
            if column not in self._demographics or is_blank(cell):
                continue
            value = self.layout.demographic(column, cell)
            if value in self._demographics[column].values:
                answers[column] = value
            else:
                self.file.notes[f"Raters whose {column} fits no option, left blank"] += 1
        return answers

    def finish(self) -> None:
        super().finish()
        if not self.table.faults:
            self._check_row_counts()
        for label, model in self.layout.models.items():
            if label in self.file.sources:
                settings = {"Model": model.name, "Temperature": f"{model.temperature:g}", "From": "the release's files"}
                self.file.model_facts[label] = {"settings": settings, **model.model_dump(exclude={"name"})}

    def _check_row_counts(self) -> None:
        wanted = sum(map(len, self.picks.values()))
        for key, count in self._row_counts.items():
            if count != wanted:
                first_line, _ = self._first_rows[key]
                message = f"The rating that starts here has {count} rows, and needs {wanted}. Is the file cut short?"
                self.table.fault(first_line, message)


class RawReader(ReleaseReader):
    """Reads a raw run, which has one row for each call. Picks and strengths are written as Python would print them."""

    def __init__(self, table: Table, spec: StudySpec, items: Mapping[str, ItemRow], model: str) -> None:
        super().__init__(table, "NormReact model run", spec, items)
        if not model:
            raise BystanderError(
                f"{table.path.name} is a model's raw run, and does not name the model. Give it a label."
            )
        for columns in self.layout.roles.values():
            self.require_column(columns.picks)
            self.require_column(columns.strengths)
        self._model = model

    def add(self, line: int, row: Row) -> None:
        source = self.file.source(self._model, MODEL)
        key = (source.label, self.item(row), 0)
        answers = self.single_answers(row)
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
        levels = {self.layout.pick(str(name)): "" for name in chain.from_iterable(lists)}
        for name, level in strengths.items():
            levels[self.layout.pick(str(name))] = "" if level is None else str(level)
        for name, level in levels.items():
            key = f"{role}.{name}"
            if key not in answers:
                self.file.notes["Emotions off the list, left out"] += 1
                continue
            strength = self.value(key, level, columns.strengths)
            if strength:
                answers |= strength
            else:
                del answers[key]
                self.file.notes["Picks with no strength, left blank"] += 1
        return answers


def literal_in(row: Row, column: str) -> dict[Any, Any]:
    cell = row[column]
    if is_blank(cell):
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
