"""Reads the ratings in a Qualtrics export, through a mapping of its columns."""

from collections.abc import Mapping

from annotation.errors import quote
from annotation.files.qualtrics_export import Column, QualtricsExport, reason_to_leave_out
from annotation.files.qualtrics_mapping import ColumnMapping, Targets, mapping_problems
from annotation.files.ratings import finished
from annotation.files.ratings_file import Details, RatingsFile
from annotation.files.tables import Row
from annotation.files.values import Names, is_blank, number_in, read_cell
from annotation.instrument import NOT_PICKED, Answers, Instrument, Variable
from annotation.ratings import HUMAN
from annotation.spec import AskedCheck, MinimumTimeCheck, ScreenerCheck, StudySpec

LAYOUT = "a Qualtrics export"
MAPPING_ADVICE = "Edit the mapping (at a terminal, see --write-mapping)."
SEEN_AND_UNANSWERED = -99


class UnmappedLoopError(ValueError):
    """It is the same on every row, so it is named once."""


class QualtricsReader:
    def __init__(
        self, export: QualtricsExport, mapping: ColumnMapping, spec: StudySpec, scenarios: Mapping[str, str]
    ) -> None:
        self.export, self.table, self.mapping, self.spec = export, export.table, mapping, spec
        self.file = RatingsFile(export.table.path, LAYOUT, scenarios)
        self.file.has_foreign_ids = True
        self.strange_cells: dict[str, set[str]] = {}  # by column: what is no option, and so needs a code
        self._unmapped_loops: set[str] = set()
        self._targets, self._ids = Targets(spec), Names(scenarios)
        self._codes = {name: Names(codes) for name, codes in mapping.codes.items()}
        self._columns = [column for column in export.columns if mapping.columns[column.name]]
        self._item_key = next((c.key for c in export.columns if not c.loop and c.name == mapping.item_column), "")
        mapped = {mapping.columns[column.name] for column in self._columns}
        self._picks = [
            [variable.key for variable in question.variables if variable.key in mapped]
            for question in Instrument([*spec.questions, *spec.demographics]).questions
            if question.takes_picks
        ]
        self._checks = [check for check in spec.checks if self._can_apply(check, mapped)]

    def read(self) -> RatingsFile:
        for problem in mapping_problems(self.mapping, self.export, self._targets, self._ids):
            self.table.fault(self.table.header_line, f"{problem} {MAPPING_ADVICE}")
        self.table.raise_faults()
        for line, row in self.export.responses():
            try:
                if reason := reason_to_leave_out(row):
                    self.file.notes[reason] += 1
                else:
                    self._add(line, row)
            except ValueError as problem:
                self.table.fault(line, str(problem))
        unread = (c.name for c in self.export.columns if c not in self._columns and c.key != self._item_key)
        self.file.unread_columns = list(dict.fromkeys(unread))
        if unapplied := [check.key for check in self.spec.checks if check not in self._checks]:
            self.file.notes[f"Checks that this file cannot answer ({', '.join(unapplied)})"] = len(unapplied)
        return finished(self.file, self.table)

    def _add(self, line: int, row: Row) -> None:
        if not row["responseid"]:
            raise ValueError("Column 'ResponseId' is empty.")
        by_item: dict[str, Answers] = {}  # under "" stands what is about the person
        for column in self._columns:
            try:
                if answers := self._answers(column, row[column.key]):
                    held = by_item.setdefault(self._item(column, row), {})
                    if repeated := answers.keys() & held.keys():
                        raise ValueError(f"an earlier column has already answered {quote(min(repeated))}")
                    held |= answers
            except UnmappedLoopError as problem:
                if column.loop not in self._unmapped_loops:
                    self._unmapped_loops.add(column.loop)
                    self._fault(line, column, problem)
            except ValueError as problem:
                self._fault(line, column, problem)
        for answers in by_item.values():
            for keys in self._picks:  # with a column for each option, a box that was not ticked is blank
                answers |= {key: answers.get(key, NOT_PICKED.value) for key in keys if answers.keys() & keys}
        personal = by_item.pop("", {})
        if not by_item:
            self.file.notes["Finished responses with no rating, left out"] += 1
        source = self.file.source(row["responseid"], HUMAN)
        source.demographics = {key: value for key, value in personal.items() if key in self._targets.demographics}
        source.failures = {check.key: found for check in self._checks if (found := self._failure(check, personal, row))}
        language = row.get("userlanguage", "").lower()
        details = Details(language if language in self.spec.languages else "", answered_at=self.export.ended_at(row))
        for item, answers in by_item.items():
            self.file.add(line, (source.label, item, 0), answers)
            self.file.details[source.label, item, 0] = details

    def _fault(self, line: int, column: Column, problem: ValueError) -> None:
        heading = f"{column.loop}_{column.name}" if column.loop else column.name
        self.table.fault(line, f"Column {quote(heading)}: {problem}.")

    def _answers(self, column: Column, cell: str) -> Answers:
        if not cell:
            return {}
        target = self._targets.all[self.mapping.columns[column.name]]
        try:
            return read_cell(self._decoded(column.name, cell, is_list=not isinstance(target, Variable)), target)
        except ValueError as problem:
            if number_in(cell) == SEEN_AND_UNANSWERED:
                return {}
            if not target.options:
                raise
            parts = [cell] if isinstance(target, Variable) else map(str.strip, cell.split(","))
            self.strange_cells.setdefault(column.name, set()).update(parts)
            raise ValueError(f"{problem}. The mapping's codes can say which it stands for") from None

    def _decoded(self, name: str, cell: str, *, is_list: bool) -> str:
        if name not in self._codes:
            return cell
        if is_list and "," in cell and not self._codes[name].find(cell):
            return ",".join(self._decoded(name, part.strip(), is_list=False) for part in cell.split(","))
        return cell if (code := self._codes[name].find(cell)) is None else self.mapping.codes[name][code]

    def _item(self, column: Column, row: Row) -> str:
        if self.mapping.columns[column.name] not in self._targets.questions:
            return ""
        if column.loop and not self.mapping.loops[column.loop]:
            raise UnmappedLoopError(f"the mapping does not say which item loop {column.loop} shows")
        named = self.mapping.loops[column.loop] if column.loop else self.mapping.items.get(column.name)
        if item := self._ids.find(named or row[self._item_key]):
            return item
        raise ValueError(f"the study has no item {quote(row[self._item_key])}, which {self.mapping.item_column} names")

    def _can_apply(self, check: object, mapped: set[str]) -> bool:
        if isinstance(check, MinimumTimeCheck):
            return check.per == "study" and "duration (in seconds)" in self.table.columns
        if isinstance(check, ScreenerCheck):
            return check.question in mapped and isinstance(self._targets.all[check.question], Variable)
        return isinstance(check, AskedCheck) and check.key in mapped

    def _failure(self, check: object, personal: Answers, row: Row) -> str:
        if isinstance(check, MinimumTimeCheck) and not is_blank(cell := row["duration (in seconds)"]):
            if (seconds := number_in(cell)) is None:
                raise ValueError(f"Column 'Duration (in seconds)': {quote(cell)} is not a plain number.")
            return f"took {seconds:g} s, under the minimum of {check.seconds:g} s" if seconds < check.seconds else ""
        if isinstance(check, ScreenerCheck):
            return "" if personal.get(check.question) in check.allow else f"is not eligible by {check.question}"
        if isinstance(check, AskedCheck):
            if isinstance(check.expect, list):
                given = [o.value for o in check.options if personal.get(f"{check.key}.{o.value}") == "1"]
                passes = set(given) - set(check.also_accept) == set(check.expect)
            else:
                given = list(filter(None, [personal.get(check.key)]))
                passes = personal.get(check.key) in (check.expect, *check.also_accept)
            return "" if passes else f"answered {', '.join(map(quote, given)) or 'nothing'}"
        return ""
