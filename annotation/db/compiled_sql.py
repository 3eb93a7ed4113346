"""Queries whose SQL is built once. Django takes far longer to build a small query than the database to run it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]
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
    values = [arguments[slot.index] if isinstance(slot, Argument) else slot for slot in slots]
    return [
        connection.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value for value in values
    ]


def prepared_rows(query: Callable[..., QuerySet[Row]]) -> Callable[..., list[Row]]:
    """Turns a function that builds a query into one that gives the query's rows.

    Its arguments must be plain text, numbers or times. It may use `annotate` and `select_related`.
    """

    @cache
    def build(count: int) -> Callable[..., list[Row]]:
        rows = query(*map(Argument, range(count)))
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, slots = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        converters = compiler.get_converters(columns)
        field_indexes = compiler.klass_info["select_fields"]
        field_names = [columns[index].target.attname for index in field_indexes]
        related_rows = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

        def as_row(values: Sequence[Any]) -> Row:
            row = rows.model.from_db(DEFAULT_DB_ALIAS, field_names, [values[index] for index in field_indexes])
            for related in related_rows:
                related.populate(values, row)
            for name, index in compiler.annotation_col_map.items():
                vars(row)[name] = values[index]
            return row

        def fetch(*arguments: str | int | datetime) -> list[Row]:
            with connection.cursor() as cursor:
                cursor.execute(sql, fill_in_arguments(slots, arguments))
                found = cursor.fetchall()
            return list(map(as_row, compiler.apply_converters(found, converters)))

        return fetch

    return lambda *arguments: build(len(arguments))(*arguments)


def prepared(query: Callable[..., QuerySet[Row]]) -> Callable[..., Row | None]:
    """As `prepared_rows`, for the query's first row alone."""
    at_most_one = prepared_rows(lambda *arguments: query(*arguments)[:1])
    return lambda *arguments: next(iter(at_most_one(*arguments)), None)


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


def save_fields(row: Model, *names: str) -> None:
    """Stores some fields of a row, as `save(update_fields=names)` does, but sends no signal."""
    values = [getattr(row, name) for name in names]
    if not update_of_fields(type(row), names)(row.pk, *values):
        raise DatabaseError(f"The {row._meta.verbose_name} to be saved no longer exists.")


@cache
def update_of_fields(model: type[Model], names: tuple[str, ...]) -> Callable[..., int]:
    def query(pk: Argument, *values: Argument) -> tuple[QuerySet[Model], dict[str, Any]]:
        return model._base_manager.filter(pk=pk), dict(zip(names, values, strict=True))

    return prepared_update(query)


def insert_row(row: Model) -> None:
    """Stores a new row, but sends no signal, and does not read back an id that the database gave it."""
    sql, fields = insert_statement(type(row))
    database = connections[DEFAULT_DB_ALIAS]  # each use of `connection` would look it up again
    values = [field.get_db_prep_save(field.pre_save(row, add=True), database) for field in fields]
    with database.cursor() as cursor:
        cursor.execute(sql, values)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def insert_statement(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    quote = connection.ops.quote_name
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(quote(str(field.column)) for field in fields)
    slots = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({slots})", fields
