"""Adds to each operation what the base classes do: the role that it needs, and how it can be refused."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework.permissions import SAFE_METHODS

from annotation.api.errors import MEANINGS, ErrorSerializer

OF_A_BODY = ("413", "415", "422")


class Schema(AutoSchema):
    def get_operation(self, *arguments: Any, **options: Any) -> Any:
        operation = super().get_operation(*arguments, **options)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, meaning in MEANINGS.items():
                if self.method not in SAFE_METHODS or status not in OF_A_BODY:
                    operation["responses"].setdefault(status, {"description": meaning, "content": content})
            if least_role := getattr(self.view, "least_role", None):
                role = f"Needs the {least_role(self.method)} role."
                operation["description"] = f"{operation.get('description', '')}\n\n{role}".strip()
        return operation

    def get_tags(self) -> list[str]:
        return [getattr(self.view, "tag", "")]
