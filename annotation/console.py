"""What every console page shares: who may see it, and which study it is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header

from annotation.files.csv_out import Rows, csv_lines
from annotation.models import Study

View = Callable[..., HttpResponseBase]

PAGE_SIZE = 50


def console_view(view: View) -> View:
    @wraps(view)
    def for_admins(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        if not request.user.is_staff:
            raise PermissionDenied
        response = view(request, **kwargs)
        add_never_cache_headers(response)
        return response

    return for_admins


def study_view(view: View) -> View:
    """A console view that takes the study in place of the URL's slug."""

    @wraps(view)
    def with_study(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        return view(request, get_object_or_404(Study, slug=slug), **kwargs)

    return console_view(with_study)


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def as_download(response: HttpResponseBase, filename: str) -> HttpResponseBase:
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def csv_download(rows: Rows, filename: str) -> HttpResponseBase:
    return as_download(StreamingHttpResponse(csv_lines(rows), content_type="text/csv; charset=utf-8"), filename)
