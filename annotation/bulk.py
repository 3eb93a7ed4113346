"""Inserts rows by the million. `bulk_create` is several times slower, and would overwrite their timestamps."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from django.db import connection, models, transaction
from django.utils import timezone

ROWS_PER_STATEMENT = 500
STORED_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.BooleanField)


class Inserter:
    """`prepare` each row of values for the `given` fields, then `insert` a batch. Other fields take their defaults.

    Preparing is the slower half, and needs no lock.
    """

    def __init__(self, model: type[models.Model], given: Sequence[str]) -> None:
        by_name = {field.attname: field for field in model._meta.concrete_fields}
        named = [by_name[name] for name in given]
        others = [field for field in by_name.values() if field not in named and not field.primary_key]
        self._meta, self._fields = model._meta, named + others
        self._defaults = [field.get_db_prep_save(default_of(field), connection) for field in others]
        self._adapters = [(index, adapt) for index, field in enumerate(named) if (adapt := adapter_for(field))]

    def prepare(self, values: Sequence[Any]) -> list[Any]:
        row = [*values, *self._defaults]
        for index, adapt in self._adapters:
            row[index] = adapt(row[index])
        return row

    @transaction.atomic
    def insert(self, rows: Sequence[Sequence[Any]], *, wants_keys: bool = False) -> list[int]:
        """The rows' new automatic keys, in order, if they are wanted."""
        quoted = connection.ops.quote_name
        columns = ", ".join(quoted(str(field.column)) for field in self._fields)
        places = f"({', '.join(['%s'] * len(self._fields))})"
        ending = f" RETURNING {quoted(str(self._meta.pk.column))}" if wants_keys else ""
        size = max(1, min(ROWS_PER_STATEMENT, connection.ops.bulk_batch_size(self._fields, rows)))
        keys: list[int] = []
        with connection.cursor() as cursor:
            for start in range(0, len(rows), size):
                part = rows[start : start + size]
                statement = (
                    f"INSERT INTO {quoted(self._meta.db_table)} ({columns}) VALUES {', '.join([places] * len(part))}"
                )
                cursor.execute(statement + ending, list(chain.from_iterable(part)))
                if wants_keys:
                    keys += sorted(key for (key,) in cursor.fetchall())
        return keys


def default_of(field: "models.Field[Any, Any]") -> Any:
    is_stamp = getattr(field, "auto_now_add", False) or getattr(field, "auto_now", False)
    return timezone.now() if is_stamp else field.get_default()


def adapter_for(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        encode = (field.encoder or json.JSONEncoder)(allow_nan=False).encode
        return lambda value: "{}" if value == {} else None if value is None and field.null else encode(value)
    if isinstance(field, models.DateTimeField):
        return connection.ops.adapt_datetimefield_value
    if isinstance(field.target_field if isinstance(field, models.ForeignKey) else field, STORED_AS_THEY_ARE):
        return None
    return partial(field.get_db_prep_save, connection=connection)
