"""Adds to each operation what the base classes do: the role that it needs, and how it can be refused."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework.permissions import SAFE_METHODS

from annotation.api.errors import MEANINGS, ErrorSerializer
from annotation.api.inputs import Input

OF_A_BODY = ("413", "415", "422")


def restrict_text(schema: dict[str, Any], rules: dict[str, Any]) -> None:
    """Adds `rules` to each text in a schema, and that it may hold no NUL, which a database would refuse."""
    if schema.get("type") == "string" and not schema.keys() & {"enum", "format", "pattern"}:
        schema |= {"pattern": r"^[^\x00]*$", **rules}
    for part in (schema.get("items"), schema.get("additionalProperties")):
        if isinstance(part, dict):
            restrict_text(part, rules)


class Schema(AutoSchema):
    def get_operation(self, *arguments: Any, **options: Any) -> Any:
        operation = super().get_operation(*arguments, **options)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, meaning in MEANINGS.items():
                if self.method not in SAFE_METHODS or status not in OF_A_BODY:
                    operation["responses"].setdefault(status, {"description": meaning, "content": content})
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    is_filter = hasattr(self.view, "filterset_class")
                    restrict_text(parameter["schema"], {"minLength": 1} if is_filter else {})
            least_role = getattr(self.view, "least_role", None)
            if least_role:
                role = f"Needs the {least_role(self.method)} role."
                operation["description"] = f"{operation.get('description', '')}\n\n{role}".strip()
        return operation

    def _map_serializer(self, serializer: Any, *arguments: Any, **options: Any) -> Any:
        schema = super()._map_serializer(serializer, *arguments, **options)  # type: ignore[no-untyped-call]
        if isinstance(serializer, Input):
            schema["additionalProperties"] = False
            for field in schema["properties"].values():
                restrict_text(field, {})
        return schema

    def get_tags(self) -> list[str]:
        return [getattr(self.view, "tag", "")]
