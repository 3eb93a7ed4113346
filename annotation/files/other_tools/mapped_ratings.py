"""Reads the ratings in another tool's table, through a mapping of its columns."""

from collections import Counter
from collections.abc import Mapping

from annotation import limits
from annotation.errors import counted, quote
from annotation.files.file_warnings import warn_about_file
from annotation.files.other_tools.codes import CodedColumn
from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.other_tools.mapped_checks import MappedChecks
from annotation.files.other_tools.mapping import ColumnMapping, ItemNames, MappingTargets, mapping_problems
from annotation.files.ratings.cell_values import is_blank
from annotation.files.ratings.long_and_wide import finish_reading, read_kind
from annotation.files.ratings.ratings_file import FileRespondent, RatingsFile, ResponseDetails
from annotation.files.tables.reading import Row, column_name
from annotation.questions.variables import NOT_PICKED, Answers
from annotation.respondents.ratings import HUMAN, MODEL

MAPPING_ADVICE = "Edit the mapping (at a terminal, see --write-mapping)."
GAP = "FILL IN"  # an empty code would stand for no answer
CODES_OFFERED = 101


class UnmappedLoopError(ValueError):
    """The mapping gives no item for a loop. That is the same on every row, so it is named once."""


class MappedReader:
    """Reads another tool's table. `mapping` must mention every column, as `with_guesses` makes it do."""

    def __init__(
        self,
        export: ForeignTable,
        mapping: ColumnMapping,
        targets: MappingTargets,
        items: ItemNames,
        scenarios: Mapping[str, str] | None = None,
    ) -> None:
        self.export, self.table, self.mapping = export, export.table, mapping
        self.file = RatingsFile(export.table.path, layout_of(export, mapping), scenarios)
        self.file.has_foreign_ids = bool(export.own_rater)
        self._targets, self._items = targets, items
        self._keys = {column.name: column.key for column in export.columns if not column.loop}
        self._rater_heading = mapping.rater_column or export.own_rater
        self._columns = [column for column in export.columns if mapping.columns[column.name] in targets.all]
        self._coded = {
            name: CodedColumn(targets.all[key], mapping.codes.get(name, {}), export.unanswered_code)
            for name, key in mapping.columns.items()
            if key in targets.all
        }
        mapped = {mapping.columns[column.name] for column in self._columns}
        self._picks = []  # for each question that takes picks, the keys of those that have a column
        for question in targets.pick_questions:
            self._picks.append([variable.key for variable in question.variables if variable.key in mapped])
        self._checks = MappedChecks(export, targets, mapped)
        self._unmapped_loops: set[str] = set()
        self._samples: Counter[tuple[str, str]] = Counter()

    @property
    def strange_cells(self) -> dict[str, set[str]]:
        """By column, the cells that need a code. They are known once the table has been read."""
        needed = {name: {*column.strange, *column.doubted_numbers()} for name, column in self._coded.items()}
        for name in self._suspect_columns():
            needed[name].update(self._coded[name].uncoded_numbers())
        return {name: cells for name, cells in needed.items() if cells}

    def mapping_to_edit(self) -> ColumnMapping:
        """The mapping, with a gap for each item and code that it still has to give."""
        items, codes = dict(self.mapping.items), dict(self.mapping.codes)
        if not self.mapping.item_column:
            for column in self._columns:
                if not column.loop and self.mapping.columns[column.name] in self._targets.questions:
                    items.setdefault(column.name, "")
        for name, cells in self.strange_cells.items():
            codes[name] = dict.fromkeys(sorted(cells)[:CODES_OFFERED], GAP) | codes.get(name, {})
        return self.mapping.model_copy(update={"items": items, "codes": codes})

    def read(self, advice: str = MAPPING_ADVICE) -> RatingsFile:
        for problem in mapping_problems(self.mapping, self.export, self._targets, self._items):
            self.table.fault(self.table.header_line, f"{problem} {advice}")
        self.table.raise_faults()
        for line, row in self.export.responses():
            try:
                reason = self.export.reason_to_leave_out(row)
                if reason:
                    self.file.notes[reason] += 1
                else:
                    self._add(line, row)
            except ValueError as problem:
                self.table.fault(line, str(problem))
        self._doubt_codes()
        self.file.unread_columns = self._unread_columns()
        self._targets.rules.check(self.file, self.table)
        self._checks.record_failures(self.file)
        return finish_reading(self.file, self.table)

    def _unread_columns(self) -> list[str]:
        used = {column.name for column in self._columns}
        used.update(self.mapping.roles.values(), self.mapping.items.values())
        names = dict.fromkeys(column.name for column in self.export.columns)
        return [name for name in names if name not in used]

    def _doubt_codes(self) -> None:
        for name, column in self._coded.items():
            if column.doubted_numbers():
                self.table.fault(self.table.header_line, f"Column {quote(name)}: {column.doubt_message()}.")
        suspects = self._suspect_columns()
        if suspects:
            message = (
                f"The numbers in {counted(len(suspects), 'column')}, such as {quote(suspects[0])}, were read as the "
                "options that they spell, though another column for the same question holds codes. "
                "Give each column its codes, even if a number stands for itself."
            )
            warn_about_file(self.table.path, None, message)

    def _suspect_columns(self) -> list[str]:
        """The columns whose numbers look like options, though another for the same question holds codes.

        A question that was copied for each item has the same codes in each column, though few may show it.
        """
        coded = {column.target.key for column in self._coded.values() if column.has_foreign_numbers}
        plain = {name: column for name, column in self._coded.items() if not column.has_foreign_numbers}
        return [name for name, column in plain.items() if column.target.key in coded and column.uncoded_numbers()]

    def _add(self, line: int, row: Row) -> None:
        by_item = self._answers_by_item(line, row)
        personal = by_item.pop("", {})
        if not by_item:
            self.file.notes["Finished responses with no rating, left out"] += 1
            if not personal and not self._cell(row, self._rater_heading):
                return
        source = self._source(row)
        if source.is_person:
            source.describe({key: value for key, value in personal.items() if key in self._targets.demographics})
            self._checks.note_row(source.label, personal, row)
        details = self.export.details(row)
        unread = self.export.unread_detail(row)
        if unread and by_item:
            self.file.notes[unread] += 1
        if details.language not in self._targets.languages:
            details = details._replace(language="")
        if len(by_item) > 1:
            details = details._replace(seconds=None)  # the row's time is not that of any one item
        for item, answers in by_item.items():
            key = source.label, item, self._sample(source, item)
            if self.file.add(line, key, answers) and details != ResponseDetails():
                self.file.details[key] = details

    def _answers_by_item(self, line: int, row: Row) -> dict[str, Answers]:
        """A row's answers, by item id. Under "" stands what is about the person."""
        by_item: dict[str, Answers] = {}
        for column in self._columns:
            try:
                answers = self._read(column, row) if row[column.key] else {}
                if answers:
                    held = by_item.setdefault(self._item(column, row), {})
                    repeated = answers.keys() & held.keys()
                    if repeated:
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
                if answers.keys() & keys:
                    answers |= {key: NOT_PICKED.value for key in keys if key not in answers}
        return by_item

    def _read(self, column: Column, row: Row) -> Answers:
        coded, own_options = self._coded[column.name], self._targets.own_options
        if coded.target.key in own_options:
            return coded.read_as(own_options.variable(coded.target.key, self._item(column, row)), row[column.key])
        return coded.read(row[column.key])

    def _fault(self, line: int, column: Column, problem: ValueError) -> None:
        self.table.fault(line, f"Column {quote(column.heading)}: {problem}.")

    def _item(self, column: Column, row: Row) -> str:
        if self.mapping.columns[column.name] not in self._targets.questions:
            return ""
        named = self.mapping.loops[column.loop] if column.loop else self.mapping.items.get(column.name, "")
        if column.loop and not named:
            raise UnmappedLoopError(f"the mapping does not say which item loop {column.loop} shows")
        is_a_heading = not column.loop and named in self._keys and named != column.name and not self._items.knows(named)
        item = self._items.find(named) if named and not is_a_heading else None
        return item or self._item_in_cell(row, named or self.mapping.item_column)

    def _item_in_cell(self, row: Row, heading: str) -> str:
        cell = self._cell(row, heading)
        if not cell:
            raise ValueError(f"the item is missing from {quote(heading)}")
        item = self._items.find(cell)
        if not item:
            raise ValueError(f"the study has no item {quote(cell)}, which {heading} names")
        return item

    def _source(self, row: Row) -> FileRespondent:
        label = self._cell(row, self._rater_heading)
        if not label:
            raise ValueError(f"Column {quote(self._rater_heading)} is empty.")
        kind = read_kind(self._cell(row, self.mapping.kind_column)) if self.mapping.kind_column else HUMAN
        cohort = self._cell(row, self.mapping.cohort_column)
        if is_blank(cohort) and cohort not in self._targets.cohorts:
            cohort = ""
        return self.file.source(label, kind, cohort)

    def _sample(self, source: FileRespondent, item: str) -> int:
        if source.kind != MODEL:
            return 0
        self._samples[source.label, item] += 1
        if self._samples[source.label, item] > limits.SAMPLES_PER_ITEM:
            raise ValueError(f"There are more samples of this item than the limit of {limits.SAMPLES_PER_ITEM:,}.")
        return self._samples[source.label, item] - 1

    def _cell(self, row: Row, heading: str) -> str:
        return row.get(self._keys.get(heading) or column_name(heading), "")


def layout_of(export: ForeignTable, mapping: ColumnMapping) -> str:
    """Names the layout, and the columns that were taken for the rater and the item, which may have been guessed."""
    sources = [f"the {role} from {quote(name)}" for role, name in mapping.roles.items()]
    return f"{export.layout} ({', '.join(sources)})" if sources else export.layout
