"""A study's items, as a dataset takes them."""

from collections.abc import Iterator
from itertools import starmap

from analysis.data.item_groups import needed_columns
from annotation.files.study_file.items import ItemRow
from annotation.models import Study


def item_rows(study: Study) -> Iterator[ItemRow]:
    """The study's items, if any figure rests on their columns. They can be far larger than the ratings."""
    items = study.items.all() if needed_columns(study.spec) else study.items.none()
    return starmap(ItemRow, items.values_list("key", "text", "scenario", "columns").iterator())
