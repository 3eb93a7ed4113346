"""Reads a study's items."""

from collections.abc import Collection
from dataclasses import dataclass

from annotation import limits
from annotation.errors import quote
from annotation.files.tables.reading import MISSING_MARKS, Table

REQUIRED_COLUMNS = ("id", "text")


@dataclass(frozen=True, slots=True)
class ItemRow:
    key: str
    text: str
    scenario: str
    columns: dict[str, str]


def read_items(table: Table, piped: Collection[str]) -> list[ItemRow]:
    """The sound rows. The others leave their faults in `table`."""
    items: list[ItemRow] = []
    first_seen: dict[str, int] = {}
    for line, row in table:
        if len(first_seen) == limits.ITEMS:
            table.fault(line, f"There are more items than the limit of {limits.ITEMS:,}.")
            break
        problems = row_problems(row, piped)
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
    """A column full of NA must not make all its items twins."""
    scenario = row.get("scenario", "")
    return "" if scenario in MISSING_MARKS else scenario


def row_problems(row: dict[str, str], piped: Collection[str]) -> list[str]:
    problems = [f"The column {quote(name)} is empty." for name in REQUIRED_COLUMNS if not row[name]]
    problems += [
        f"The column {quote(name)} is empty, which would leave {{{name}}} unfilled in a question."
        for name in piped
        if row.get(name) == "" and name not in REQUIRED_COLUMNS
    ]
    longest = {"id": limits.NAME_CHARACTERS, "scenario": limits.NAME_CHARACTERS}
    problems += [
        f"The column {quote(name)} is over the limit of {limit:,} characters."
        for name, cell in row.items()
        if len(cell) > (limit := longest.get(name, limits.ITEM_CHARACTERS))
    ]
    return problems
