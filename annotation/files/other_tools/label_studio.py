"""The shape of Label Studio's CSV export: one row for each annotation, beside its task's data."""

import json
from collections.abc import Iterator
from contextlib import suppress

from annotation.files.other_tools.foreign_tables import Column, ForeignTable
from annotation.files.ratings.cell_values import moment_in, seconds_in, write_list
from annotation.files.ratings.ratings_file import ResponseDetails
from annotation.files.tables.formats import text_of
from annotation.files.tables.reading import Row, Table


class LabelStudioExport(ForeignTable):
    layout = "a Label Studio export"
    own_rater, fallback_item = "annotator", "id"
    own_columns = frozenset(["annotation_id", "annotator", "created_at", "updated_at", "lead_time"])

    @staticmethod
    def fits(table: Table) -> bool:
        return {"annotation_id", "annotator"} <= set(table.columns)

    def responses(self) -> Iterator[tuple[int, Row]]:
        for line, row in self.table:
            yield line, {key: unwrapped(cell) for key, cell in row.items()}

    def details(self, row: Row) -> ResponseDetails:
        return ResponseDetails(
            seconds=seconds_in(row.get("lead_time", "")), answered_at=moment_in(row.get("created_at", ""))
        )

    def inputs(self) -> list[Column]:
        return [column for column in self.columns if column.key != self.fallback_item]


def unwrapped(cell: str) -> str:
    """A cell as plain text. Label Studio wraps several choices, a rating, a number and several texts in JSON."""
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            match json.loads(cell):
                case {"choices": list() as choices}:
                    return write_list([text_of(choice) for choice in choices])
                case {"text": list() as texts}:
                    return "\n".join(map(text_of, texts))
                case [{"rating": number}] | [{"number": number}]:
                    return text_of(number)
    return cell
