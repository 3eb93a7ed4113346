"""Keeps a console form to what its page showed: it refuses a stale page, and asks before what cannot be undone.

Each has a template tag that adds a hidden field. A post without that field, as from a script, goes straight through.
"""

import json
from collections.abc import Set
from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.errors import BystanderError

SHOWN_FIELD = "_shown"
ASK_FIELD = "_ask_first"
TOKEN_FIELD = "csrfmiddlewaretoken"
# Names a page that Back has loaded again, with a new token: see `annotation.console.repeated_forms` and `console.js`.
FIRST_TOKEN_FIELD = "_first_token"


class StalePageError(BystanderError):
    pass


def version_of(value: Any) -> str:
    """A keyed hash of text, numbers, rows, or lists, sets and dicts of them. A row counts by its id alone."""
    text = json.dumps(value, sort_keys=True, default=as_json)
    # The salt is no module's name. Open pages and stored jobs hold hashes made with it, so it never changes.
    return salted_hmac("annotation.shown", text, algorithm="sha256").hexdigest()


def as_json(value: Any) -> Any:
    if isinstance(value, Model):
        return str(value.pk)
    if isinstance(value, QuerySet):
        return list(value)
    if isinstance(value, Set):
        return sorted(version_of(member) for member in value)
    return str(value)


def require_unchanged(request: HttpRequest, value: Any, what: str, row: object = "") -> None:
    """Raises StalePageError unless `value` is what the form's `{% shown value %}` was given.

    Call it in the transaction that acts on the value. `what` starts the message: "The pay list".
    """
    shown = request.POST.get(f"{SHOWN_FIELD}{row}")
    if shown is not None and shown != version_of(value):
        raise StalePageError(f"{what} has changed since that page was loaded, so nothing was done. Look at it again.")


def confirmation(
    request: HttpRequest, question: str, consequence: str, button: str, back: str = ""
) -> HttpResponse | None:
    """The page that asks, if the form has `{% ask_first %}`. Its button sends the same fields again, without that.

    "No" leads `back`, or else to the page that the form was on.
    """
    if ASK_FIELD not in request.POST:
        return None
    fields = []
    for name, values in request.POST.lists():
        if name not in (ASK_FIELD, TOKEN_FIELD, FIRST_TOKEN_FIELD):
            fields += [(name, value) for value in values]
    context = {"question": question, "consequence": consequence, "button": button, "fields": fields}
    return render(request, "console/confirm.html", context | page_context(request, back))


def nothing_done(request: HttpRequest, title: str, reason: str) -> HttpResponse:
    context = {"title": title, "reason": reason}
    return render(request, "console/nothing_done.html", context | page_context(request), status=409)


def page_context(request: HttpRequest, back: str = "") -> dict[str, Any]:
    """The study whose tabs to show, and the address of the page that the form was on."""
    study, back = getattr(request, "study", None), back or request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(back, request.get_host()):
        back = study.get_absolute_url() if study else reverse("studies")
    return {"study": study, "back": back}
