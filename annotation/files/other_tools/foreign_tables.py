"""A table of ratings that another tool laid out. A mapping says what its columns hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotation.files.ratings.ratings_file import ResponseDetails
from annotation.files.tables.reading import Row, Table


@dataclass(frozen=True)
class Column:
    """One column of another tool's table."""

    key: str  # in the table's rows
    name: str  # in a mapping: the heading, less any loop number
    loop: str = ""
    wording: str = ""

    @property
    def heading(self) -> str:
        return f"{self.loop}_{self.name}" if self.loop else self.name


class ForeignTable:
    """Any table, with a row for each response or each person. A subclass knows one tool's own columns."""

    layout = "a table of ratings"
    own_columns: frozenset[str] = frozenset()  # what the tool adds to every export, which no mapping is asked about
    own_rater = ""  # the heading of the one that names the rater. A tool's ids are never stored.
    fallback_item = ""  # the heading of the tool's own number for an item, if nothing else names it
    duration_column = ""  # seconds for the whole study
    unanswered_code: int | None = None

    def __init__(self, table: Table) -> None:
        table.number_repeated_columns()
        self.table = table
        self.columns = [
            Column(key, heading)
            for heading, key in zip(table.headings, table.columns, strict=True)
            if key and key not in self.own_columns
        ]

    def responses(self) -> Iterator[tuple[int, Row]]:
        return iter(self.table)

    def reason_to_leave_out(self, row: Row) -> str:
        return ""

    def details(self, row: Row) -> ResponseDetails:
        return ResponseDetails()

    def unread_detail(self, row: Row) -> str:
        """A note to count if the row holds a detail that `details` could not read."""
        return ""

    def question_name(self, column: Column) -> str:
        """What the column calls its question, or nothing if it cannot hold answers."""
        return column.name

    def inputs(self) -> list[Column]:
        """The columns that hold what the rater was shown, whatever they are called."""
        return []
