"""Queries whose SQL is built once. Django takes far longer to build a small query than the database to run it."""

from collections.abc import Callable, Sequence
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


def fill_in_arguments(slots: Sequence[Any], arguments: Sequence[Any]) -> list[Any]:
    return [arguments[slot.index] if isinstance(slot, Argument) else slot for slot in slots]


def prepared(query: Callable[..., QuerySet[Row]]) -> Callable[..., Row | None]:
    """Turns a function that builds a query into one that gives the query's first row.

    Its arguments must be plain text or numbers. It may annotate, but not join rows.
    """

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
                cursor.execute(sql, fill_in_arguments(slots, arguments))
                found = cursor.fetchall()
            for values in compiler.apply_converters(found, converters):
                row = rows.model.from_db(DEFAULT_DB_ALIAS, list(fields), [values[index] for index in fields.values()])
                vars(row).update({name: values[index] for name, index in compiler.annotation_col_map.items()})
                return row
            return None

        return first

    return lambda *arguments: build(len(arguments))(*arguments)


def prepared_update(query: Callable[..., tuple[QuerySet[Row], dict[str, Any]]]) -> Callable[..., int]:
    """Turns a function that gives rows and their new values into one that updates them, and says how many.

    An argument that is a whole value can be of any field's type.
    """

    @cache
    def build(count: int) -> Callable[..., int]:
        rows, values = query(*map(Argument, range(count)))
        statement: Any = rows.query.chain(UpdateQuery)
        statement.add_update_values(values)
        sql, slots = statement.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        fields = {value.index: field for field, _, value in statement.values if isinstance(value, Argument)}

        def update(*arguments: Any) -> int:
            ready = list(arguments)
            for index, field in fields.items():
                ready[index] = field.get_db_prep_save(arguments[index], connection)
            with connection.cursor() as cursor:
                cursor.execute(sql, fill_in_arguments(slots, ready))
                return int(cursor.rowcount)

        return update

    return lambda *arguments: build(len(arguments))(*arguments)
