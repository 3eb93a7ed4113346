"""Reads a study's items."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from annotation import limits
from annotation.errors import quote
from annotation.files.tables.reading import MISSING_MARKS, Row, Table

REQUIRED_COLUMNS = ("id", "text")


@dataclass(frozen=True, slots=True)
class ItemRow:
    key: str
    text: str
    scenario: str
    columns: dict[str, str]


def read_items(table: Table, piped: Collection[str], *rules: Callable[[Row], list[str]]) -> list[ItemRow]:
    """Reads the sound rows, and leaves the others' faults in `table`. The `piped` columns must not be empty.

    Each of the `rules` gives what else is wrong with a row.
    """
    items: list[ItemRow] = []
    first_seen: dict[str, int] = {}
    for line, row in table:
        if len(first_seen) == limits.ITEMS:
            table.fault(line, f"There are more items than the limit of {limits.ITEMS:,}.")
            break
        problems = row_problems(row, piped)
        for rule in rules:
            problems += rule(row)
        if row["id"] and first_seen.setdefault(row["id"], line) != line:
            problems.append(f"The id {quote(row['id'])} is already used on line {first_seen[row['id']]}.")
        for problem in problems:
            table.fault(line, problem)
        if not problems:
            columns = {name: cell for name, cell in row.items() if name not in (*REQUIRED_COLUMNS, "scenario")}
            items.append(ItemRow(row["id"], row["text"], scenario_in(row), columns))
    if not items and not table.faults:
        table.fault(table.header_line, "There are no items below the header.")
    return items


def scenario_in(row: dict[str, str]) -> str:
    """A row's scenario, or nothing for a mark such as NA, which must not make twins of all that have it."""
    scenario = row.get("scenario", "")
    return "" if scenario in MISSING_MARKS else scenario


def row_problems(row: dict[str, str], piped: Collection[str]) -> list[str]:
    problems = [f"The column {quote(name)} is empty." for name in REQUIRED_COLUMNS if not row[name]]
    for name in piped:
        if row.get(name) == "" and name not in REQUIRED_COLUMNS:
            problems.append(f"The column {quote(name)} is empty, which would leave {{{name}}} unfilled in a question.")
    for name, cell in row.items():
        limit = limits.NAME_CHARACTERS if name in ("id", "scenario") else limits.ITEM_CHARACTERS
        if len(cell) > limit:
            problems.append(f"The column {quote(name)} is over the limit of {limit:,} characters.")
    return problems
