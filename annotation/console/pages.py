"""What every console page shares: who may see it, and which study it is about."""

from collections.abc import Callable
from functools import reduce, wraps
from operator import or_
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRefresh

from annotation.accounts.roles import require_creator, require_role
from annotation.console.repeated_forms import only_once
from annotation.console.stale_forms import StalePageError, nothing_done
from annotation.files.tables.safe_csv import Rows, csv_lines
from annotation.limits import NAME_CHARACTERS
from annotation.models import Job, Role, Study

View = Callable[..., HttpResponseBase]
Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 50
# For `studies_of`. The whole study file would not do: its keys, such as "questions", are in every study.
STUDY_SEARCH = ("slug", "file__title", "file__public_title")


class ConsoleRequest(HttpRequest):
    """What a view under one of these decorators gets. Only a study's views have `role` and `study`."""

    user: User
    role: Role
    study: Study


def console_view(view: View) -> View:
    """Opens a view to anyone who is signed in. Each form sent to it is carried out once, and not if it is stale."""

    answers_repeats = vars(view).get("shows_a_secret", False)

    @wraps(view)
    def signed_in(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            if "HX-Request" in request.headers:  # or the sign-in page would be swapped into a corner of this one
                return HttpResponseClientRefresh()
            return redirect_to_login(request.get_full_path())
        try:
            response = only_once(request, lambda: view(request, **kwargs), answers_repeats=answers_repeats)
        except StalePageError as error:
            response = nothing_done(request, "That page was out of date", str(error))
        add_never_cache_headers(response)
        return response

    return signed_in


def shows_a_secret(view: View) -> View:
    """Lets repeats reach the view, or a double click would hide the secret: see `is_repeat` and `form_secret`."""
    vars(view)["shows_a_secret"] = True
    return view


def creator_view(view: View) -> View:
    """Opens a view to those who may add a study."""

    @wraps(view)
    def for_creators(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        require_creator(request.user)
        return view(request, **kwargs)

    return console_view(for_creators)


def role_view(least: Role, view: View) -> View:
    """Opens a view to those with at least this role. The view takes the study in place of the URL's slug."""

    @wraps(view)
    def with_study(request: ConsoleRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        study = get_object_or_404(Study, slug=slug)
        request.role = require_role(request.user, study, least)
        request.study = study
        return view(request, study, **kwargs)

    vars(with_study)["least_role"] = least
    return console_view(with_study)


def study_view(view: View) -> View:
    return role_view(Role.VIEWER, view)


def reviewer_view(view: View) -> View:
    return role_view(Role.REVIEWER, view)


def owner_view(view: View) -> View:
    """Opens a view to owners: for what spends money, shows identifiers, changes the study or names a server."""
    return role_view(Role.OWNER, view)


def role_context(request: HttpRequest) -> dict[str, bool]:
    role: Role | None = getattr(request, "role", None)
    return {"can_review": role is not None and role.covers(Role.REVIEWER), "can_own": role == Role.OWNER}


def needs_another_slug(job: Job) -> bool:
    """Whether a job that was to make a study failed over the slug, and would fail again with the same one."""
    return job.study_id is None and "slug" in job.arguments and "slug" in job.error


def search_words(request: HttpRequest) -> str:
    """What was typed into `console/search.html`. PostgreSQL refuses a NUL."""
    return request.GET.get("q", "").replace("\0", "").strip()[:NAME_CHARACTERS]


def searched(request: HttpRequest, rows: QuerySet[Row], *fields: str) -> QuerySet[Row]:
    """The rows that match what was typed into the page's search box."""
    return matching(rows, search_words(request), *fields)


def matching(rows: QuerySet[Row], words: str, *fields: str) -> QuerySet[Row]:
    """The rows in which each of the words is in one of the fields."""
    for word in words.split():
        rows = rows.filter(reduce(or_, (Q(**{f"{field}__icontains": word}) for field in fields)))
    return rows


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def as_download(response: HttpResponseBase, filename: str) -> HttpResponseBase:
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def csv_download(rows: Rows, filename: str) -> HttpResponseBase:
    return as_download(StreamingHttpResponse(csv_lines(rows), content_type="text/csv; charset=utf-8"), filename)
