"""What a table's headings tell of its columns. Whatever they leave in doubt is left for the mapping to say."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from annotation.errors import quote, suggest
from annotation.files.file_warnings import notice
from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.other_tools.mapping import ColumnMapping, ItemNames, Targets
from annotation.files.other_tools.qualtrics_export import QualtricsExport
from annotation.files.ratings.cell_values import Names, bare, squashed
from annotation.questions.instrument import Variable
from annotation.spec import StudySpec

RATER_WORDS = ("respondent", "rater", "annotator", "worker", "participant", "coder")
ITEM_WORDS = ("item", "stimulus", "task")
ROWS_SAMPLED = 50
REPEAT_MARK = re.compile(r" \(\d+\)$")  # as `Table.number_repeated_columns` adds it
GRID_ROW = re.compile(r"(.+?)\s*\[(.+)\]", re.DOTALL)  # how Google Forms heads a row of a grid


def with_guesses(given: ColumnMapping, export: ForeignTable, targets: Targets, items: ItemNames) -> ColumnMapping:
    """`given`, spelled as in the table, and with whatever it does not mention matched by name."""
    guess = guessed(export, targets, items)
    spelled = Names(column.name for column in export.columns)

    def respelled(name: str) -> str:
        return spelled.find(name) or name

    def role(field: str) -> str:
        return respelled(getattr(given if field in given.model_fields_set else guess, field))

    columns = {respelled(name): key for name, key in given.columns.items()}
    kept = {name for name, key in guess.columns.items() if columns.get(name, key) == key}
    return ColumnMapping(
        rater_column=role("rater_column") or guess.rater_column,
        item_column=role("item_column"),
        kind_column=role("kind_column"),
        cohort_column=role("cohort_column"),
        columns=guess.columns | columns,
        loops=guess.loops | given.loops,
        items={name: item for name, item in guess.items.items() if name in kept}
        | {respelled(name): item for name, item in given.items.items()},
        codes={name: codes for name, codes in guess.codes.items() if name in kept}
        | {respelled(name): codes for name, codes in given.codes.items()},
    )


def completed(given: ColumnMapping, export: ForeignTable, spec: StudySpec, texts: Mapping[str, str]) -> ColumnMapping:
    """`with_guesses` for a study. `texts` holds the items' texts by id."""
    return with_guesses(given, export, Targets(spec), ItemNames(texts))


def loops_by_wording(export: ForeignTable, texts: Mapping[str, str]) -> dict[str, str]:
    """Qualtrics starts a looped question's wording with the loop's first field, which may name an item."""
    items = ItemNames(texts)
    loops: dict[str, str] = {}
    for column in export.columns:
        parts = column.wording.split(" - ") if column.loop else []
        for field in (" - ".join(parts[:end]) for end in range(1, len(parts))):
            if item := items.knows(field):
                loops.setdefault(column.loop, item)
    return loops


def without_doubtful_loops(saved: ColumnMapping, export: ForeignTable, texts: Mapping[str, str]) -> ColumnMapping:
    """Another survey may number its loops otherwise. Where its wording says so, the loop must be mapped afresh."""
    named = loops_by_wording(export, texts)
    loops = {loop: item if named.get(loop, item) == item else "" for loop, item in saved.loops.items() if item}
    return saved.model_copy(update={"loops": loops})


def warn_of_absent_columns(mapping: ColumnMapping, export: ForeignTable, expected: Collection[str] = ()) -> None:
    """Codes under a misspelt name would otherwise be passed over in silence."""
    names = [column.name for column in export.columns]
    for name in sorted(mapping.mentioned - {*names, *expected}):
        message = f"The mapping names a column {quote(name)}, which this file lacks.{suggest(name, names)}"
        notice(export.table.path, None, message)


def guessed(export: ForeignTable, targets: Targets, items: ItemNames) -> ColumnMapping:
    if isinstance(export, QualtricsExport):
        return guessed_for_qualtrics(export, targets, items)
    matcher = QuestionMatcher(targets, items, export.inputs())
    for column in export.columns:
        matcher.match(column.name, export.question_name(column))
    free = [column for column in export.columns if not matcher.columns[column.name]]
    return ColumnMapping(
        rater_column="" if export.own_rater else only(named(free, *RATER_WORDS)),
        item_column=item_column(export, free, items),
        kind_column=only(named(free, "kind")),
        cohort_column=only(named(free, "cohort")),
        columns=matcher.columns,
        items=matcher.items,
        codes=matcher.codes,
    )


def guessed_for_qualtrics(export: QualtricsExport, targets: Targets, items: ItemNames) -> ColumnMapping:
    """A loop's number alone never stands for the item in that position."""
    keys, by_wording = {squashed(key): key for key in targets.all}, loops_by_wording(export, items.texts)
    return ColumnMapping(
        columns={column.name: keys.get(squashed(column.name), "") for column in export.columns},
        loops={c.loop: by_wording.get(c.loop) or items.knows(c.loop) or "" for c in export.columns if c.loop},
    )


class QuestionMatcher:
    """Finds the question that a heading names, by its key or its text, and any item or option that it names too."""

    def __init__(self, targets: Targets, items: ItemNames, inputs: Sequence[Column]) -> None:
        self.columns: dict[str, str] = {}
        self.items: dict[str, str] = {}
        self.codes: dict[str, dict[str, str]] = {}
        self._targets, self._item_names, self._inputs = targets, items, inputs
        self._keys = {plain(text): key for text, key in targets.keys_by_text.items()}
        self._keys |= {plain(key): key for key in targets.all}

    def match(self, heading: str, name: str) -> None:
        name = REPEAT_MARK.sub("", name)
        self.columns[heading] = self._key(name)
        if name and not self.columns[heading]:
            for way in (self._grid_row, self._radio_button, self._key_with_item, self._numbered, self._item_alone):
                if key := way(heading, name):
                    self.columns[heading] = key
                    return

    def _key(self, name: str) -> str:
        return self._keys.get(plain(name), "") if name else ""

    def _about(self, heading: str, key: str, item: str | None) -> str:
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
        if name != heading and heading.endswith(name) and isinstance(variable, Variable) and variable.options:
            with suppress(ValueError):
                self.codes[heading] = {"true": variable.read(option), "false": ""}
                return variable.key
        return ""

    def _key_with_item(self, heading: str, name: str) -> str:
        """`wrong_queue` or `queue_wrong`. In `wrong_2`, the number may be a position and not an id."""
        for gap in re.finditer(r"[\s_.:-]+", name[:200]):
            before, after = name[: gap.start()], name[gap.end() :]
            for question, item in ((before, after), (after, before)):
                if self._key(question) and not item.isdigit() and (known := self._item_names.knows(item)):
                    return self._about(heading, self._key(question), known)
        return ""

    def _numbered(self, heading: str, name: str) -> str:
        """`Answer.wrong2` is about the item in `Input.id2`."""
        if not (numbered := re.fullmatch(r"(.*\D)(\d+)", name)):
            return ""
        wanted = [
            f"{word}{ending}{numbered[2]}" for word in (*ITEM_WORDS, "") for ending in ("id", "") if word or ending
        ]
        holders = [column for column in self._inputs if bare(column.name).removeprefix("input") in wanted]
        return self._about(heading, self._key(numbered[1]), only(holders))

    def _item_alone(self, heading: str, name: str) -> str:
        """With one question, a column may be headed by its item."""
        if len(self._targets.questions) > 1 or name.isdigit() or name != heading or self._inputs:
            return ""
        return self._about(heading, next(iter(self._targets.questions)), self._item_names.knows(name))


def item_column(export: ForeignTable, free: Sequence[Column], items: ItemNames) -> str:
    """The one that is called so, or else the one input in which every row sampled names an item."""
    if by_name := named(free, *ITEM_WORDS, *(f"input.{word}" for word in ("id", *ITEM_WORDS))):
        return only(by_name)
    rows = [row for _, row in islice(export.responses(), ROWS_SAMPLED)]
    export.table.faults.clear()  # the reader meets them again
    fitting = [c for c in export.inputs() if c in free and rows and all(items.knows(row[c.key]) for row in rows)]
    worded = [
        column for column in fitting if not all(row[column.key].isdigit() for row in rows)
    ]  # 1 to 5 may be answers
    if worded and len({tuple(items.knows(row[column.key]) for row in rows) for column in worded}) == 1:
        return worded[0].name
    return only([column for column in free if column.key == export.fallback_item] or fitting)


def named(columns: Sequence[Column], *words: str) -> list[Column]:
    wanted = {bare(word) + ending for word in words for ending in ("", "id")}
    return [column for column in columns if bare(column.name) in wanted]


def only(columns: Sequence[Column]) -> str:
    return columns[0].name if len(columns) == 1 else ""


def plain(name: str) -> str:
    return squashed(name).strip(".")
