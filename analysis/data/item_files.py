"""The items of a comparison that has no study: those of `--items`, or of the file that the study file names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotation.errors import BystanderError, quote
from annotation.files.study_file.items import REQUIRED_COLUMNS, ItemRow, read_items
from annotation.files.tables.reading import Table
from annotation.respondents.ratings import Rating


def read_item_file(path: Path) -> list[ItemRow]:
    table = Table(path, REQUIRED_COLUMNS)
    items = read_items(table, piped=())
    table.raise_faults()
    return items


def with_scenarios(ratings: Sequence[Rating], items: Sequence[ItemRow]) -> list[Rating]:
    """The ratings with their items' scenarios. An item that has none keeps the one that the ratings gave it."""
    scenarios = {item.key: item.scenario for item in items}
    unknown = sorted({rating.item for rating in ratings} - scenarios.keys())
    if unknown:
        raise BystanderError(f"The items lack {len(unknown):,} that the ratings have, such as {quote(unknown[0])}.")
    return [replace(rating, scenario=scenarios[rating.item] or rating.scenario) for rating in ratings]
