"""How a long list is cut into pages."""

import re
from typing import Any

from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request

from annotation.api.inputs import Input, validated

LARGEST_PAGE, LAST_PAGE = 1_000, 1_000_000_000


class PageQuery(Input):
    page = serializers.IntegerField(min_value=1, max_value=LAST_PAGE, required=False)
    page_size = serializers.IntegerField(min_value=1, max_value=LARGEST_PAGE, default=100)


class Pages(PageNumberPagination):
    page_size_query_param = "page_size"

    def get_page_size(self, request: Request) -> int:
        given: dict[str, int | str] = {}
        for name in ("page", "page_size"):
            if name in request.query_params:
                text = str(request.query_params[name])
                given[name] = int(text) if re.fullmatch(r"\d{1,19}", text) else text
        return int(validated(PageQuery, given)["page_size"])

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        page, size = super().get_schema_operation_parameters(view)
        page["schema"] |= {"minimum": 1, "maximum": LAST_PAGE}
        size["schema"] |= {"minimum": 1, "maximum": LARGEST_PAGE, "default": 100}
        return [page, size]
