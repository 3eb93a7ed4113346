"""Reads the items that go with a file of ratings, where there is no study."""

from pathlib import Path

from annotation.errors import quote
from annotation.files.study_file.column_rules import NamedColumns
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow, read_items
from annotation.files.tables.reading import Table
from annotation.spec import Questionnaire


def read_items_for(questionnaire: Questionnaire, path: Path) -> list[ItemRow]:
    """Reads items that must fit the questionnaire's factors and own options, or raises every fault.

    Their ids may be headed `item`, as in the ratings.
    """
    table = Table(path, REQUIRED_COLUMNS, ("item", "text"))
    if "id" not in table.columns:
        table.columns[table.columns.index("item")] = "id"
        table.required = REQUIRED_COLUMNS
    named = NamedColumns(questionnaire.model_dump())
    for location, message in named.header_problems(table.columns):
        key = "options_from" if location[0] == "questions" else str(location[0])
        table.fault(table.header_line, f"For {quote(key)} in the questions file, {message}")
    items = read_items(table, (), named.row_problems)
    table.raise_faults()
    return items
