"""Inserts rows by the million. `bulk_create` is several times slower, and would overwrite their timestamps."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from django.db import connection, models, transaction
from django.utils import timezone

ROWS_PER_STATEMENT = 500
LITERALS = {None: "NULL", True: "TRUE", False: "FALSE"}
ONLY_TEXT = frozenset([str])
STORED_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.BooleanField)


class Inserter:
    """Inserts rows that have values for the `given` fields. Other fields take their defaults.

    `prepare` each row, then `insert` a batch. Preparing is the slower half, and needs no lock.
    """

    def __init__(self, model: type[models.Model], given: Sequence[str]) -> None:
        by_name = {field.attname: field for field in model._meta.concrete_fields}
        named = [by_name[name] for name in given]
        others = [field for field in by_name.values() if field not in named and not field.primary_key]
        defaults = {field: field.get_db_prep_save(default_of(field), connection) for field in others}
        # Python's sqlite3 binds None and booleans several times more slowly than text and numbers.
        self._literals = {}
        for field, value in defaults.items():
            if value is None or isinstance(value, bool):
                self._literals[field] = LITERALS[value]
        self._meta = model._meta
        self._fields = [field for field in named + others if field not in self._literals]
        self._defaults = [defaults[field] for field in self._fields[len(named) :]]
        self._adapters = []
        for index, field in enumerate(named):
            adapt = adapter_for(field)
            if adapt:
                self._adapters.append((index, adapt))

    def prepare(self, values: Sequence[Any]) -> list[Any]:
        row = [*values, *self._defaults]
        for index, adapt in self._adapters:
            row[index] = adapt(row[index])
        return row

    @transaction.atomic
    def insert(self, rows: Sequence[Sequence[Any]], *, wants_keys: bool = False) -> list[int]:
        """Inserts prepared rows. Returns their new automatic keys, in order, if they are wanted."""
        quoted = connection.ops.quote_name
        columns = ", ".join(quoted(str(field.column)) for field in [*self._fields, *self._literals])
        start = f"INSERT INTO {quoted(self._meta.db_table)} ({columns}) VALUES "
        cells = ["%s"] * len(self._fields) + list(self._literals.values())
        one_row = f"({', '.join(cells)})"
        ending = f" RETURNING {quoted(str(self._meta.pk.column))}" if wants_keys else ""
        size = max(1, min(ROWS_PER_STATEMENT, connection.ops.bulk_batch_size(self._fields, rows)))
        keys: list[int] = []
        with connection.cursor() as cursor:
            for first in range(0, len(rows), size):
                part = rows[first : first + size]
                cursor.execute(start + ", ".join([one_row] * len(part)) + ending, list(chain.from_iterable(part)))
                if wants_keys:
                    keys += sorted(key for (key,) in cursor.fetchall())
        return keys


def default_of(field: "models.Field[Any, Any]") -> Any:
    is_stamp = getattr(field, "auto_now_add", False) or getattr(field, "auto_now", False)
    return timezone.now() if is_stamp else field.get_default()


def adapter_for(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    """The function that turns a field's value into what the database takes, or None if it needs none."""
    if isinstance(field, models.JSONField):
        return json_text_or_null if field.null else json_text
    if isinstance(field, models.DateTimeField):
        return lru_cache(maxsize=64)(connection.ops.adapt_datetimefield_value)
    stored_as = field.target_field if isinstance(field, models.ForeignKey) else field
    if isinstance(stored_as, STORED_AS_THEY_ARE):
        return None
    return partial(field.get_db_prep_save, connection=connection)


def json_text_or_null(value: Any) -> str | None:
    return None if value is None else json_text(value)


def json_text(value: Any) -> str:
    """A value's JSON, as Django writes it. Most are answers, in which the same few pairs come again and again."""
    if not value and type(value) in (dict, list):
        return str(value)
    if type(value) is dict and ONLY_TEXT.issuperset(map(type, value.values())):
        return "{" + ", ".join(map(json_pair, value.items())) + "}"
    return json.dumps(value, allow_nan=False)


@lru_cache(maxsize=4_096)
def json_pair(pair: tuple[str, str]) -> str:
    return json.dumps(dict([pair]))[1:-1]
