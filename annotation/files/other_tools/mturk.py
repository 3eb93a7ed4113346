"""The shape of a batch's results from Amazon Mechanical Turk: one row for each assignment."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.ratings.cell_values import seconds_in
from annotation.files.ratings.ratings_file import ResponseDetails
from annotation.files.tables.formats import text_of
from annotation.files.tables.reading import Row, Table, column_name

INPUT, ANSWER = "input.", "answer."
PACKED_ANSWERS = "answer.taskanswers"  # a crowd form may put all its answers in this one cell, as JSON
EMPTY_FIELD = "{}"
OFFSETS = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}


class MturkBatch(ForeignTable):
    layout = "MTurk results"
    own_rater = "WorkerId"
    own_columns = frozenset([
        "hitid", "hittypeid", "title", "description", "keywords", "reward", "creationtime", "maxassignments",
        "requesterannotation", "assignmentdurationinseconds", "autoapprovaldelayinseconds", "expiration",
        "numberofsimilarhits", "lifetimeinseconds", "assignmentid", "workerid", "assignmentstatus", "accepttime",
        "submittime", "autoapprovaltime", "approvaltime", "rejectiontime", "requesterfeedback", "worktimeinseconds",
        "lifetimeapprovalrate", "last30daysapprovalrate", "last7daysapprovalrate", "approve", "reject", PACKED_ANSWERS,
    ])  # fmt: skip

    @staticmethod
    def fits(table: Table) -> bool:
        return "workerid" in table.columns and any(name.startswith(ANSWER) for name in table.columns)

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        headings: dict[str, str] = {}
        if PACKED_ANSWERS in table.columns:
            for _, row in table:
                headings |= unpacked(row[PACKED_ANSWERS])
            table.faults.clear()  # `responses` meets them again
        self._packed = [Column(column_name(name), name) for name in headings if column_name(name) not in table.columns]
        self.columns += self._packed

    def responses(self) -> Iterator[tuple[int, Row]]:
        for line, row in self.table:
            packed = row.get(PACKED_ANSWERS, "")
            answers = unpacked(packed)
            if packed and not answers:
                self.table.fault(line, "Column 'Answer.taskAnswers' does not hold a form's answers as JSON.")
            row |= {column.key: answers.get(column.name, "") for column in self._packed}
            yield line, {key: "" if cell == EMPTY_FIELD else cell for key, cell in row.items()}

    def reason_to_leave_out(self, row: Row) -> str:
        is_rejected = row.get("assignmentstatus", "").casefold() == "rejected" or row.get("reject")
        return "Rejected assignments, left out" if is_rejected else ""

    def details(self, row: Row) -> ResponseDetails:
        return ResponseDetails(seconds=seconds_in(row.get("worktimeinseconds", "")), answered_at=submitted_at(row))

    def question_name(self, column: Column) -> str:
        """The name after `Answer.`, less the `.label` that a `crowd-classifier` adds."""
        return column.name[len(ANSWER) :].removesuffix(".label") if column.key.startswith(ANSWER) else ""

    def inputs(self) -> list[Column]:
        return [column for column in self.columns if column.key.startswith(INPUT)]


def unpacked(cell: str) -> dict[str, str]:
    """The answers in a cell of JSON, by the headings that they have when MTurk gives each a column."""
    with suppress(ValueError, RecursionError):
        match json.loads(cell):
            case [dict() as form]:
                return dict(flattened("Answer", form))
    return {}


def flattened(heading: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, part in value.items():
            yield from flattened(f"{heading}.{text_of(name)}", part)
    else:
        yield heading, text_of(value)


def submitted_at(row: Row) -> datetime | None:
    """When the assignment was submitted, which MTurk writes as `Tue Mar 03 10:02:11 PST 2026`."""
    words = [OFFSETS.get(word, word) for word in row.get("submittime", "").split()]
    try:
        return datetime.strptime(" ".join(words), "%a %b %d %H:%M:%S %z %Y")
    except ValueError:
        return None
