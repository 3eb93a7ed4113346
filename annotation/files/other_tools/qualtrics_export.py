"""The shape of a Qualtrics export: its three header rows, its own columns, and its loops."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from annotation.errors import quote
from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.ratings.cell_values import is_blank, moment_in, number_in, respell_columns, truth_in
from annotation.files.ratings.ratings_file import ResponseDetails
from annotation.files.tables.reading import Row, Table
from annotation.questions.spelling import loosely

LAYOUT = "a Qualtrics export"
SEEN_AND_UNANSWERED = -99
HEADERS = (("responseid",), ("v1", "v2", "v7", "v10"))  # today's, and the legacy format's
OWN_COLUMNS = {
    "startdate", "enddate", "status", "ipaddress", "progress", "duration (in seconds)", "finished", "recordeddate",
    "responseid", "recipientlastname", "recipientfirstname", "recipientemail", "externalreference",
    "locationlatitude", "locationlongitude", "distributionchannel", "userlanguage", *(f"v{n}" for n in range(1, 11)),
}  # fmt: skip
DURATION = "duration (in seconds)"
LEGACY_NAMES = {"v1": "responseid", "v7": "status", "v9": "enddate", "v10": "finished"}
REAL_STATUSES = {0: "ip address", 4: "imported", 16: "offline"}
OTHER_STATUSES = {
    1: "survey preview",
    2: "survey test",
    8: "spam",
    9: "preview spam",
    12: "imported spam",
    17: "offline preview",
}
LOOPED = re.compile(r"[Xx]?(\d+)_(.+)")  # R puts an X before a name that starts with a digit


class QualtricsExport(ForeignTable):
    layout, own_rater, own_columns = LAYOUT, "ResponseId", frozenset(OWN_COLUMNS)
    unanswered_code = SEEN_AND_UNANSWERED

    def __init__(self, table: Table) -> None:
        respell_columns(table, (DURATION, "enddate", "userlanguage"))
        super().__init__(table)
        self.duration_column = DURATION if DURATION in table.columns else ""
        first = [self._with_current_names(row) for _, row in islice(table, 2)]
        table.faults.clear()  # `responses` meets them again
        import_ids = next((row for row in first if is_import_ids(row)), {})
        has_wording = first and not is_import_ids(first[0]) and (import_ids or is_wording(first[0]))
        self._wording = first[0] if has_wording else {}
        self._zone = zone_in(import_ids.get("enddate", ""))
        self.header_rows = 1 + bool(has_wording) + bool(import_ids)
        self.columns = [self._with_loop_and_wording(column) for column in self.columns]

    def _with_loop_and_wording(self, column: Column) -> Column:
        looped = LOOPED.fullmatch(column.name)
        loop, name = looped.groups() if looped else ("", column.name)
        return Column(column.key, name, loop, self._wording.get(column.key, ""))

    def responses(self) -> Iterator[tuple[int, Row]]:
        for line, row in self.table:
            if self._with_current_names(row) != self._wording and not is_import_ids(row):
                yield line, row

    def _with_current_names(self, row: Row) -> Row:
        if "responseid" not in self.table.columns:
            row |= {name: row.get(old, "") for old, name in LEGACY_NAMES.items()}
        return row

    def reason_to_leave_out(self, row: Row) -> str:
        return reason_to_leave_out(row)

    def details(self, row: Row) -> ResponseDetails:
        return ResponseDetails(row.get("userlanguage", "").lower(), answered_at=self.ended_at(row))

    def unread_detail(self, row: Row) -> str:
        cell = row.get("enddate", "")
        is_rewritten = not is_blank(cell) and moment_in(cell, UTC) is None
        return "Responses whose EndDate is not as Qualtrics writes it, given the import's time" if is_rewritten else ""

    def ended_at(self, row: Row) -> datetime | None:
        return moment_in(row.get("enddate", ""), self._zone)


def is_import_ids(row: Row) -> bool:
    return "importid" in row["responseid"].casefold()


def is_wording(row: Row) -> bool:
    return loosely(row["responseid"]).replace(" ", "") == "responseid"


def zone_in(cell: str) -> ZoneInfo | None:
    with suppress(ValueError, LookupError, TypeError, OSError, RecursionError):
        return ZoneInfo(json.loads(cell)["timeZone"])
    return None


def reason_to_leave_out(row: Row) -> str:
    status = row.get("status") or "0"
    if number_in(status) in OTHER_STATUSES or loosely(status) in OTHER_STATUSES.values():
        return "Previews, tests and spam, left out"
    if number_in(status) not in REAL_STATUSES and loosely(status) not in REAL_STATUSES.values():
        raise ValueError(f"Column 'Status': {quote(status)} is not a response type. Export with numeric values.")
    finished = truth_in(row.get("finished", "1"))
    if finished is None:
        raise ValueError(f"Column 'Finished': {quote(row['finished'])} is neither true nor false.")
    return "" if finished else "Unfinished responses, left out"
