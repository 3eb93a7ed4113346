"""Reads requests strictly. A misspelt `budget` or filter must be an error, never a default."""

from collections.abc import Collection, Iterable, Mapping
from typing import IO, Any

from django.http import QueryDict
from rest_framework import serializers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.parsers import JSONParser

from annotation.errors import quote, suggest

# Left to itself, a field would take "true" for true, and 7 for "7".
JSON_TYPES: dict[type, tuple[str, tuple[type, ...]]] = {
    serializers.BooleanField: ("true or false", (bool,)),
    serializers.IntegerField: ("a whole number", (int, float)),
    serializers.FloatField: ("a number", (int, float)),
    serializers.CharField: ("text", (str,)),
    serializers.ChoiceField: ("text", (str,)),
}
YES_AND_NO = ("true", "false")


class JsonParser(JSONParser):
    def parse(self, stream: IO[Any], *arguments: Any, **options: Any) -> Any:
        try:
            return super().parse(stream, *arguments, **options)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise ValidationError({"non_field_errors": [f"{quote(name)} is unknown.{suggest(name, known)}"]})


def refuse_unclear(given: QueryDict, may_be_empty: Collection[str] = ()) -> None:
    """Refuses a parameter that is repeated or empty. A script's unset variable would otherwise select everything."""
    for name, values in given.lists():
        if len(values) > 1:
            raise ValidationError({name: ["This is given more than once."]})
        if values == [""] and name not in may_be_empty:
            raise ValidationError({name: ["This is empty."]})


# The base of every request's body or query. A docstring would be inherited into the schema.
class Input(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = super().get_fields()
        for field in fields.values():
            getattr(field, "child", field).trim_whitespace = False  # text reaches a service as it was sent
        return fields

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            refuse_unknown(data, list(self.fields))
        if isinstance(data, QueryDict):
            refuse_unclear(data, [name for name, field in self.fields.items() if getattr(field, "allow_blank", False)])
            for name, value in data.items():
                if isinstance(self.fields[name], serializers.BooleanField) and str(value).lower() not in YES_AND_NO:
                    raise ValidationError({name: ["This must be true or false."]})
        elif isinstance(data, dict):
            problems = {}
            for name, value in data.items():
                kind = type_wanted(self.fields[name], value)
                if kind:
                    problems[name] = [f"This must be {kind}."]
            if problems:
                raise ValidationError(problems)
        return super().to_internal_value(data)


def type_wanted(field: Any, value: Any) -> str:
    """What a field wants in place of this value, such as “a number”. Empty if the value has the right type."""
    if isinstance(value, list | dict) and hasattr(field, "child"):
        children = value.values() if isinstance(value, dict) else value
        for child in children:
            kind = type_wanted(field.child, child)
            if kind:
                return f"made of {kind}"
        return ""
    for field_type, (kind, types) in JSON_TYPES.items():
        if isinstance(field, field_type) and value is not None and type(value) not in types:
            return kind
    return ""


def validated(shape: type[Input], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
