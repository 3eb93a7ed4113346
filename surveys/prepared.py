"""Queries whose SQL is built once. Django takes far longer to build a small query than the database to run it."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Model, QuerySet
from django.db.models.sql import UpdateQuery

Row = TypeVar("Row", bound=Model)


class Argument(Expression):
    """Stands in a query for a value that comes later."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def filled(slots: tuple[Any, ...], arguments: tuple[Any, ...]) -> list[Any]:
    return [arguments[slot.index] if isinstance(slot, Argument) else slot for slot in slots]


def prepared(query: Callable[..., QuerySet[Row]]) -> Callable[..., Row | None]:
    """The first row of `query`, for arguments that are plain text or numbers. It may annotate, but not join rows."""

    @cache
    def build(count: int) -> Callable[..., Row | None]:
        rows = query(*map(Argument, range(count)))[:1]
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, slots = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        converters = compiler.get_converters(columns)
        fields = {columns[index].target.attname: index for index in compiler.klass_info["select_fields"]}

        def first(*arguments: str | int) -> Row | None:
            with connection.cursor() as cursor:
                cursor.execute(sql, filled(slots, arguments))
                found = cursor.fetchall()
            for values in compiler.apply_converters(found, converters):
                row = rows.model.from_db(DEFAULT_DB_ALIAS, list(fields), [values[index] for index in fields.values()])
                vars(row).update({name: values[index] for name, index in compiler.annotation_col_map.items()})
                return row
            return None

        return first

    return lambda *arguments: build(len(arguments))(*arguments)


def prepared_update(*names: str) -> Callable[[Callable[..., QuerySet[Row]]], Callable[..., bool]]:
    """`update(source, *arguments)` gives the rows of a query these fields of `source`, and says if there were any."""

    def decorate(query: Callable[..., QuerySet[Row]]) -> Callable[..., bool]:
        @cache
        def build(count: int) -> tuple[str, Any]:
            update: Any = query(*map(Argument, range(count))).query.chain(UpdateQuery)
            update.add_update_values({name: Argument(index) for index, name in enumerate(names, start=count)})
            sql, slots = update.get_compiler(DEFAULT_DB_ALIAS).as_sql()
            return sql, slots

        def update(source: Row, *arguments: str | int) -> bool:
            sql, slots = build(len(arguments))
            fields: list[Any] = [source._meta.get_field(name) for name in names]
            values = [field.get_db_prep_save(getattr(source, field.attname), connection) for field in fields]
            with connection.cursor() as cursor:
                cursor.execute(sql, filled(slots, (*arguments, *values)))
                return bool(cursor.rowcount)

        return update

    return decorate
