"""What a table's headings tell of its columns. Whatever they leave in doubt is left for the mapping to say."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from annotation.errors import quote, suggest
from annotation.files.file_warnings import warn_about_file
from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.other_tools.mapping import ColumnMapping, ItemNames, MappingTargets
from annotation.files.other_tools.qualtrics_export import QualtricsExport
from annotation.files.ratings.cell_values import NameFinder, dotted, unpunctuated
from annotation.questions.variables import Variable
from annotation.spec import StudySpec

RATER_WORDS = ("respondent", "rater", "annotator", "worker", "participant", "coder")
ITEM_WORDS = ("item", "stimulus", "task")
ROWS_SAMPLED = 50
REPEAT_MARK = re.compile(r" \(\d+\)$")  # as `Table.number_repeated_columns` adds it
GRID_ROW = re.compile(r"(.+?)\s*\[(.+)\]", re.DOTALL)  # how Google Forms heads a row of a grid


def with_guesses(
    given: ColumnMapping, export: ForeignTable, targets: MappingTargets, items: ItemNames
) -> ColumnMapping:
    """`given`, spelled as in the table, and with whatever it does not mention matched by name."""
    guess = guess_mapping(export, targets, items)
    spelled = NameFinder(column.name for column in export.columns)

    def respelled(name: str) -> str:
        return spelled.find(name) or name

    def role(field: str) -> str:
        mapping = given if field in given.model_fields_set else guess
        return respelled(getattr(mapping, field))

    columns = {respelled(name): key for name, key in given.columns.items()}
    kept = {name for name, key in guess.columns.items() if columns.get(name, key) == key}
    items_by_column = {name: item for name, item in guess.items.items() if name in kept}
    for name, item in given.items.items():
        items_by_column[respelled(name)] = item
    codes_by_column = {name: codes for name, codes in guess.codes.items() if name in kept}
    for name, codes in given.codes.items():
        codes_by_column[respelled(name)] = codes
    return ColumnMapping(
        rater_column=role("rater_column") or guess.rater_column,
        item_column=role("item_column"),
        kind_column=role("kind_column"),
        cohort_column=role("cohort_column"),
        columns=guess.columns | columns,
        loops=guess.loops | given.loops,
        items=items_by_column,
        codes=codes_by_column,
    )


def complete_mapping(
    given: ColumnMapping, export: ForeignTable, spec: StudySpec, texts: Mapping[str, str]
) -> ColumnMapping:
    """`with_guesses` for a study. `texts` holds the items' texts by id."""
    return with_guesses(given, export, MappingTargets(spec), ItemNames(texts))


def loops_by_wording(export: ForeignTable, texts: Mapping[str, str]) -> dict[str, str]:
    """The item of each loop whose wording names one. Qualtrics starts that wording with the loop's first field."""
    items = ItemNames(texts)
    loops: dict[str, str] = {}
    for column in export.columns:
        parts = column.wording.split(" - ") if column.loop else []
        for end in range(1, len(parts)):
            item = items.knows(" - ".join(parts[:end]))
            if item:
                loops.setdefault(column.loop, item)
    return loops


def without_doubtful_loops(saved: ColumnMapping, export: ForeignTable, texts: Mapping[str, str]) -> ColumnMapping:
    """Blanks each loop whose wording names another item, since another survey may number its loops otherwise."""
    by_wording = loops_by_wording(export, texts)
    loops = {}
    for loop, item in saved.loops.items():
        if item:
            loops[loop] = item if by_wording.get(loop, item) == item else ""
    return saved.model_copy(update={"loops": loops})


def warn_of_absent_columns(mapping: ColumnMapping, export: ForeignTable, expected: Collection[str] = ()) -> None:
    """Warns of columns that the mapping names and the file lacks, or misspelt codes would be passed over in silence."""
    names = [column.name for column in export.columns]
    for name in sorted(mapping.mentioned - {*names, *expected}):
        message = f"The mapping names a column {quote(name)}, which this file lacks.{suggest(name, names)}"
        warn_about_file(export.table.path, None, message)


def guess_mapping(export: ForeignTable, targets: MappingTargets, items: ItemNames) -> ColumnMapping:
    if isinstance(export, QualtricsExport):
        return guess_qualtrics_mapping(export, targets, items)
    matcher = QuestionMatcher(targets, items, export.inputs())
    for column in export.columns:
        matcher.match(column.name, export.question_name(column))
    free = [column for column in export.columns if not matcher.columns[column.name]]
    return ColumnMapping(
        rater_column="" if export.own_rater else name_if_only_one(columns_called(free, *RATER_WORDS)),
        item_column=guess_item_column(export, free, items),
        kind_column=name_if_only_one(columns_called(free, "kind")),
        cohort_column=name_if_only_one(columns_called(free, "cohort")),
        columns=matcher.columns,
        items=matcher.items,
        codes=matcher.codes,
    )


def guess_qualtrics_mapping(export: QualtricsExport, targets: MappingTargets, items: ItemNames) -> ColumnMapping:
    """Matches columns by key, and loops by their wording or id. A loop's number never stands for a position."""
    keys = {dotted(key): key for key in targets.all}
    by_wording = loops_by_wording(export, items.texts)
    columns, loops = {}, {}
    for column in export.columns:
        columns[column.name] = keys.get(dotted(column.name), "")
        if column.loop:
            loops[column.loop] = by_wording.get(column.loop) or items.knows(column.loop) or ""
    return ColumnMapping(columns=columns, loops=loops)


class QuestionMatcher:
    """Finds the question that a heading names, by its key or its text, and any item or option that it names too."""

    def __init__(self, targets: MappingTargets, items: ItemNames, inputs: Sequence[Column]) -> None:
        self.columns: dict[str, str] = {}
        self.items: dict[str, str] = {}
        self.codes: dict[str, dict[str, str]] = {}
        self._targets, self._item_names, self._inputs = targets, items, inputs
        self._keys = {comparable(text): key for text, key in targets.keys_by_text.items()}
        self._keys |= {comparable(key): key for key in targets.all}

    def match(self, heading: str, name: str) -> None:
        name = REPEAT_MARK.sub("", name)
        self.columns[heading] = self._key(name)
        if name and not self.columns[heading]:
            for way in (self._grid_row, self._radio_button, self._key_with_item, self._numbered, self._item_alone):
                key = way(heading, name)
                if key:
                    self.columns[heading] = key
                    return

    def _key(self, name: str) -> str:
        return self._keys.get(comparable(name), "") if name else ""

    def _about(self, heading: str, key: str, item: str | None) -> str:
        """Notes that the column is about `item` and returns `key`, or nothing unless both are known."""
        if not (key in self._targets.questions and item):
            return ""
        self.items[heading] = item
        return key

    def _grid_row(self, heading: str, name: str) -> str:
        """`How wrong is it? [Kim skips the queue.]`"""
        row = GRID_ROW.fullmatch(name)
        return self._about(heading, self._key(row[1]), self._item_names.find(row[2])) if row else ""

    def _radio_button(self, heading: str, name: str) -> str:
        """MTurk's `Answer.wrong.4`, which is true or false."""
        question, _, option = name.rpartition(".")
        variable = self._targets.all.get(self._key(question))
        if name != heading and heading.endswith(name) and isinstance(variable, Variable) and variable.has_options:
            with suppress(ValueError):
                self.codes[heading] = {"true": variable.read(option), "false": ""}
                return variable.key
        return ""

    def _key_with_item(self, heading: str, name: str) -> str:
        """`wrong_queue` or `queue_wrong`. In `wrong_2`, the number may be a position and not an id."""
        for gap in re.finditer(r"[\s_.:-]+", name[:200]):
            before, after = name[: gap.start()], name[gap.end() :]
            for question, item in ((before, after), (after, before)):
                if not self._key(question) or item.isdigit():
                    continue
                known = self._item_names.knows(item)
                if known:
                    return self._about(heading, self._key(question), known)
        return ""

    def _numbered(self, heading: str, name: str) -> str:
        """`Answer.wrong2` is about the item in `Input.id2`."""
        numbered = re.fullmatch(r"(.*\D)(\d+)", name)
        if not numbered:
            return ""
        question, number = numbered.groups()
        wanted = [f"id{number}"]
        for word in ITEM_WORDS:
            wanted += [f"{word}id{number}", f"{word}{number}"]
        holders = [column for column in self._inputs if unpunctuated(column.name).removeprefix("input") in wanted]
        return self._about(heading, self._key(question), name_if_only_one(holders))

    def _item_alone(self, heading: str, name: str) -> str:
        """With one question, a column may be headed by its item."""
        if len(self._targets.questions) > 1 or name.isdigit() or name != heading or self._inputs:
            return ""
        return self._about(heading, next(iter(self._targets.questions)), self._item_names.knows(name))


def guess_item_column(export: ForeignTable, free: Sequence[Column], items: ItemNames) -> str:
    """The column that names the item: the one called so, or else the one input that names one in every row sampled."""
    input_words = [f"input.{word}" for word in ("id", *ITEM_WORDS)]
    by_name = columns_called(free, *ITEM_WORDS, *input_words)
    if by_name:
        return name_if_only_one(by_name)
    rows = [row for _, row in islice(export.responses(), ROWS_SAMPLED)]
    export.table.faults.clear()  # the reader meets them again
    fitting, worded = [], []
    item_sequences = set()
    for column in export.inputs():
        if column not in free or not rows:
            continue
        found = tuple(items.knows(row[column.key]) for row in rows)
        if not all(found):
            continue
        fitting.append(column)
        if not all(row[column.key].isdigit() for row in rows):  # 1 to 5 may be answers
            worded.append(column)
            item_sequences.add(found)
    if len(item_sequences) == 1:
        return worded[0].name
    fallback = [column for column in free if column.key == export.fallback_item]
    return name_if_only_one(fallback or fitting)


def columns_called(columns: Sequence[Column], *words: str) -> list[Column]:
    wanted = {unpunctuated(word) + ending for word in words for ending in ("", "id")}
    return [column for column in columns if unpunctuated(column.name) in wanted]


def name_if_only_one(columns: Sequence[Column]) -> str:
    """The column's name if there is just one, or else nothing."""
    return columns[0].name if len(columns) == 1 else ""


def comparable(name: str) -> str:
    return dotted(name).strip(".")
