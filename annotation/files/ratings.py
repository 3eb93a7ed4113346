"""Reads ratings in the long layout, with a row per answer, and in the wide one, with a column per question."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from annotation import limits
from annotation.errors import quote, suggest
from annotation.files.items import scenario_in
from annotation.files.ratings_file import Details, Key, RatingsFile, Source
from annotation.files.tables import Row, Table
from annotation.files.values import Names, is_blank, number_in, read_cell, read_list, squashed, targets_in, truth_in
from annotation.instrument import Answers, Instrument, Question, Variable
from annotation.ratings import HUMAN, KINDS, MODEL, SIMULATED
from annotation.spec.study import LANGUAGE_PATTERN

COLUMNS = ("respondent", "kind", "item", "question", "value")
WIDE_COLUMNS = ("respondent", "item")
DETAIL_COLUMNS = ("language", "position", "seconds", "late", "answered_at")
OWN_COLUMNS = (*COLUMNS, "sample", "scenario", "cohort", *DETAIL_COLUMNS, "option_order", "credit", "simulated")
ANSWER, ITEM, DEMOGRAPHICS, ORDER = PREFIXES = ("answer.", "item.", "demographics.", "order.")

LANGUAGE = re.compile(LANGUAGE_PATTERN)


def wide_name(key: str) -> str:
    """A variable's column in the wide layout: its key, unless that could be taken for another column."""
    return ANSWER + key if key.casefold() in OWN_COLUMNS or key.casefold().startswith(PREFIXES) else key


def read_ratings(path: Path, instrument: Instrument, scenarios: Mapping[str, str] | None = None) -> RatingsFile:
    """`scenarios` maps a study's item ids to their scenarios. Without it, any id is an item."""
    return read_ratings_table(Table(path, COLUMNS, WIDE_COLUMNS), instrument, scenarios)


def read_ratings_table(
    table: Table, instrument: Instrument, scenarios: Mapping[str, str] | None, demographics: Instrument | None = None
) -> RatingsFile:
    is_long = table.required == COLUMNS or {"question", "value"} & {*table.columns} - {*instrument.variables}
    reader = (LongReader if is_long else WideReader)(table, instrument, scenarios, demographics or Instrument([]))
    for line, row in table:
        try:
            reader.add(line, row)
        except ValueError as problem:
            table.fault(line, str(problem))
    return finished(reader.file, table)


def finished(file: RatingsFile, table: Table) -> RatingsFile:
    file.remove(lambda _, answers: not answers)
    if not file.responses and not table.faults:
        left_out = "".join(f" {note}: {count:,}." for note, count in file.notes.items())
        table.fault(table.header_line, f"No row below the header has a value.{left_out}")
    if {HUMAN, SIMULATED} <= {source.kind for source in file.sources.values()}:
        table.fault(None, "The file holds both real and simulated raters, who must not be pooled.")
    table.raise_faults()
    return file


class RowReader:
    """What both layouts share: whose response a row is part of, and to which item."""

    layout: str

    def __init__(
        self, table: Table, instrument: Instrument, scenarios: Mapping[str, str] | None, demographics: Instrument
    ) -> None:
        self.table, self.file = table, RatingsFile(table.path, self.layout, scenarios)
        self.targets = targets_in(instrument.questions)
        self.questions = {
            variable.key: question for question in instrument.questions for variable in question.variables
        }
        self._items = None if scenarios is None else Names(scenarios)
        self._demographics = {
            column: target
            for key, target in targets_in(demographics.questions).items()
            if (column := DEMOGRAPHICS + key.casefold()) in table.columns
        }
        self._repeats: Counter[tuple[str, str, str]] = Counter()
        self._cells: dict[tuple[str, str], Answers] = {}
        self._details: dict[tuple[str, str], object] = {}
        self._orders: dict[tuple[str, str], list[str]] = {}
        self._detail_columns = [name for name in DETAIL_COLUMNS if name in table.columns]

    def add(self, line: int, row: Row) -> None:
        raise NotImplementedError

    def key(self, row: Row, question: str = "") -> Key:
        source, item = self._source(row), self._item(row)
        if row.get("simulated"):
            self.file.is_simulation |= bool(truth_in(row["simulated"]))
        return source.label, item, self._sample(row, (source.label, item, question)) if source.kind == MODEL else 0

    def answers(self, cell: str, target: Variable | Question, column: str) -> Answers:
        if (answers := self._cells.get((target.key, cell))) is None:
            try:
                answers = read_cell(cell, target)
            except ValueError as problem:
                about = "" if column == target.key.casefold() else f", for {quote(target.key)}"
                raise ValueError(f"Column {quote(column)}{about}: {problem}.") from None
            if target.options:
                self._cells[target.key, cell] = answers
        return answers

    def add_details(self, key: Key, row: Row) -> None:
        """Another tool may mean something else by these columns, so a cell that does not fit is only noted."""
        found = {}
        for column in self._detail_columns:
            if not is_blank(cell := row[column]):
                if (value := self._details.get((column, cell))) is None:
                    value = read_detail(column, cell)
                    if len(self._details) < 100_000:
                        self._details[column, cell] = value
                if value is None:
                    self.file.notes[f"Cells of the column {quote(column)} that were not understood"] += 1
                else:
                    found["is_late" if column == "late" else column] = value
        if found:
            self.file.details[key] = Details(**found)  # type: ignore[arg-type]

    def add_order(self, key: Key, question: Question, cell: str) -> None:
        try:
            if (question.key, cell) not in self._orders:
                self._orders[question.key, cell] = read_list(cell, question)
            self.file.option_orders.setdefault(key, {})[question.key] = self._orders[question.key, cell]
        except ValueError:
            self.file.notes["Orders of options that were not understood"] += 1

    def _source(self, row: Row) -> Source:
        label, kind, cohort = row["respondent"], row.get("kind", HUMAN), row.get("cohort", "")
        source = self.file.sources.get(label)
        if source is None or source.kind != kind or source.cohort != cohort:
            require_cells(row, "respondent", "kind")
            if kind.casefold() not in KINDS:
                raise ValueError(f"Column 'kind': {quote(kind)} is not one of {', '.join(KINDS)}.")
            source = self.file.source(label, kind.casefold(), "" if is_blank(cohort) else cohort)
        for column, target in self._demographics.items() if source.kind != MODEL else ():
            answers, held = self.answers(row[column], target, column), source.demographics or {}
            if not answers.items() <= held.items():
                if answers.keys() & held.keys():
                    raise ValueError(f"Column {quote(column)}: {quote(label)} has another answer in an earlier row.")
                source.demographics = held | answers
        return source

    def _item(self, row: Row) -> str:
        cell = row["item"]
        if self._items and (item := self._items.find(cell)):
            return item
        require_cells(row, "item")
        if self._items:
            raise ValueError(f"Column 'item': the study has no item {quote(cell)}.")
        if len(cell) > limits.NAME_CHARACTERS:
            raise ValueError(f"Column 'item' is over the limit of {limits.NAME_CHARACTERS} characters.")
        if not self.file.scenarios.get(cell):
            self.file.scenarios[cell] = scenario_in(row)
        return sys.intern(cell)

    def _sample(self, row: Row, repeat: tuple[str, str, str]) -> int:
        """The row's own sample number, or else how many rows like it came before."""
        if is_blank(cell := row.get("sample", "")):
            self._repeats[repeat] += 1
            if self._repeats[repeat] > limits.SAMPLES_PER_ITEM:
                raise ValueError(f"There are more samples of this item than the limit of {limits.SAMPLES_PER_ITEM:,}.")
            return self._repeats[repeat] - 1
        number = number_in(cell)
        if number is None or not number.is_integer() or not 0 <= number <= limits.SAMPLES_PER_ITEM:
            raise ValueError(f"Column 'sample' must be a whole number from 0 to {limits.SAMPLES_PER_ITEM:,}.")
        return int(number)


class LongReader(RowReader):
    layout = "long ratings"

    def __init__(
        self, table: Table, instrument: Instrument, scenarios: Mapping[str, str] | None, demographics: Instrument
    ) -> None:
        super().__init__(table, instrument, scenarios, demographics)
        self._keys = Names(self.targets)
        if missing := [name for name in COLUMNS if name not in table.columns]:
            message = f"The header needs the columns {', '.join(COLUMNS)}. Missing: {', '.join(missing)}."
            table.fault(table.header_line, message)
            table.raise_faults()

    def add(self, line: int, row: Row) -> None:
        name = self._keys.find(row["question"])
        key = self.key(row, name or "")
        if name is None:
            require_cells(row, "question")
            advice = suggest(row["question"], self.targets)
            raise ValueError(f"Column 'question': there is no variable {quote(row['question'])}.{advice}")
        if answers := self.answers(row["value"], self.targets[name], "value"):
            if self.file.add(line, key, answers) and self._detail_columns:
                self.add_details(key, row)
            if not is_blank(order := row.get("option_order", "")) and name in self.questions:
                self.add_order(key, self.questions[name], order)


class WideReader(RowReader):
    layout = "wide ratings"

    def __init__(
        self, table: Table, instrument: Instrument, scenarios: Mapping[str, str] | None, demographics: Instrument
    ) -> None:
        super().__init__(table, instrument, scenarios, demographics)
        self._answer_columns = self._match_columns()
        self._detail_columns = [name for name in self._detail_columns if name not in self._answer_columns]
        orders = {ORDER + question.key.casefold(): question for question in instrument.questions}
        self._order_columns = {name: question for name, question in orders.items() if name in table.columns}
        self.file.unread_columns = [
            heading
            for heading, name in zip(table.headings, table.columns, strict=True)
            if name and name not in (*OWN_COLUMNS, *self._answer_columns, *self._demographics, *self._order_columns)
        ]
        self._refuse_misspelt_columns()

    def _match_columns(self) -> dict[str, Variable | Question]:
        free = [name for name in self.table.columns if name not in ("respondent", "item", "kind")]
        matched: dict[str, Variable | Question] = {}
        for form in (str.casefold, squashed):
            for key, target in self.targets.items():
                if target not in matched.values():
                    names = [n for wanted in (wide_name(key), key) for n in free if form(n) == form(wanted)]
                    if names := [name for name in names if name not in matched]:
                        matched[names[0]] = target
        return matched

    def _refuse_misspelt_columns(self) -> None:
        """A question that was passed over for a slip in its name could never be added afterwards."""
        absent = [key for key, target in self.targets.items() if target not in self._answer_columns.values()]
        for heading in self.file.unread_columns:
            if close := get_close_matches(heading.casefold(), absent, n=1, cutoff=0.85):
                message = f"Column {quote(heading)}: there is no such variable. Did you mean {quote(close[0])}?"
                self.table.fault(self.table.header_line, message)
        if not self._answer_columns:
            message = (
                "The header needs the columns kind, question and value, or a column for each question, "
                f"such as {quote(next(iter(self.targets)))}."
            )
            self.table.fault(self.table.header_line, message)
        self.table.raise_faults()

    def add(self, line: int, row: Row) -> None:
        cells = {column: row.pop(column) for column in self._answer_columns}
        key = self.key(row)
        answers: Answers = {}
        for column, target in self._answer_columns.items():
            try:
                answers |= self.answers(cells[column], target, column)
            except ValueError as problem:
                self.table.fault(line, str(problem))
        if answers and self.file.add(line, key, answers):
            self.add_details(key, row)
            for column, question in self._order_columns.items():
                if not is_blank(row[column]):
                    self.add_order(key, question, row[column])


def require_cells(row: Row, *names: str) -> None:
    for name in names:
        if row.get(name) == "":
            raise ValueError(f"Column '{name}' is empty.")


def read_detail(column: str, cell: str) -> object:
    """None when the cell does not fit its column."""
    if column == "language":
        return cell.lower() if LANGUAGE.fullmatch(cell.lower()) else None
    if column == "late":
        return truth_in(cell)
    if column == "answered_at":
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(cell)).tzinfo and 1900 < moment.year < 9000:
                return moment
        return None
    number = number_in(cell)
    if number is None or not 0 <= number < 2**31:
        return None
    return number if column == "seconds" else int(number) if number.is_integer() else None
