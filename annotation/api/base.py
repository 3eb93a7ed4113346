"""What every app's API routes are built from. A route checks its input, calls a service and shapes the reply."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.forms import IntegerField, TypedChoiceField
from django.http import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django_filters import CharFilter, Filter
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema_field
from rest_framework.generics import GenericAPIView, get_object_or_404
from rest_framework.mixins import ListModelMixin
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.roles import require_role
from annotation.api.access import BearerToken, HasFitToken, PerUser
from annotation.api.inputs import Input, JsonParser, refuse_unclear, refuse_unknown, validated
from annotation.api.paging import PageQuery, Pages
from annotation.console.pages import matching
from annotation.limits import NAME_CHARACTERS
from annotation.models import Role, Study


class AnyAccept(DefaultContentNegotiation):
    """Ignores `Accept`. Each route has one form of reply, so a client that asks for `text/csv` is not turned away."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Route(GenericAPIView[Any]):
    authentication_classes = [BearerToken]
    permission_classes = [HasFitToken]
    throttle_classes = [PerUser]
    parser_classes: Sequence[type[BaseParser]] = [JsonParser]
    content_negotiation_class = AnyAccept
    metadata_class = None
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    tag = ""  # its heading in the documentation

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def body(self, shape: type[Input]) -> dict[str, Any]:
        return validated(shape, self.request.data)

    def query(self, shape: type[Input]) -> dict[str, Any]:
        return validated(shape, self.request.query_params)

    def reply(self, record: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(record).data, status)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        final: HttpResponseBase = super().finalize_response(request, response, *args, **kwargs)
        add_never_cache_headers(final)
        return final


class StudyRoute(Route):
    """A route under `studies/<slug>/`. It has `study` and `role` by the time that a method runs."""

    role_to_read, role_to_write = Role.VIEWER, Role.OWNER
    study: Study
    role: Role

    @classmethod
    def least_role(cls, method: str | None) -> Role:
        return cls.role_to_read if method in SAFE_METHODS else cls.role_to_write

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.study = get_object_or_404(Study, slug=kwargs["slug"])
        self.role = require_role(request.user, self.study, self.least_role(request.method))


class ListRoute(ListModelMixin, Route):
    """A paged list of `get_queryset()`, narrowed by `filterset_class`. Set `queryset` too, for the schema."""

    pagination_class = Pages
    filter_backends = [DjangoFilterBackend]
    filterset_class: Any = None

    def get(self, request: Request, **kwargs: Any) -> Response:
        filters = self.filterset_class.base_filters if self.filterset_class else []
        refuse_unknown(request.query_params, [*filters, *PageQuery().fields])
        refuse_unclear(request.query_params)
        return self.list(request)


def search_filter(*fields: str) -> CharFilter:
    return CharFilter(
        method=lambda rows, name, words: matching(rows, words[:NAME_CHARACTERS], *fields),
        help_text="Words that must all be found.",
    )


@extend_schema_field(int)
class WholeNumberFilter(Filter):  # type: ignore[misc]
    field_class = IntegerField


@extend_schema_field(bool)
class YesOrNoFilter(Filter):  # type: ignore[misc]
    """The library's own passes over a value that it does not know, and so filters nothing."""

    field_class = staticmethod(
        partial(TypedChoiceField, choices=[("true", ""), ("false", "")], coerce="true".__eq__, empty_value=None)
    )
