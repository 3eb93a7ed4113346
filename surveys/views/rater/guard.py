"""What every rater's page shares. The secret in their address stands in for a session, so no cookie is needed."""

import logging
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import DatabaseError, InterfaceError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_http_methods

from annotation.limits import MEGABYTE
from annotation.models import Study
from surveys.flow.languages import interface_languages, worded_in
from surveys.views.rater.notices import show_notice

RaterView = Callable[..., HttpResponse]

DRAINED_MEGABYTES = 50

logger = logging.getLogger(__name__)


def rater_view(view: RaterView) -> RaterView:
    """Make a view fit for raters: compressed, never shared by a cache, and with errors in their own language."""

    @csrf_exempt  # a cross-site form cannot know the secret address, and a foreign Origin is refused by the view
    @gzip_page
    @cache_control(private=True, no_cache=True)
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        with translation.override(settings.LANGUAGE_CODE):  # undoes `activate_language` for the thread's next request
            try:
                return view(request, **kwargs)
            except Http404:
                activate_browser_language(request)
                return render(request, "404.html", status=404)
            except (DatabaseError, InterfaceError) as error:
                logger.error("A rater was asked to try again: %s", type(error).__name__)  # its text may quote their id
                activate_browser_language(request)
                return render(request, "rater/try_again.html", {"fields": list(request.POST.lists())}, status=503)

    return guarded


def activate_language(study: Study, language: str) -> Study:
    """Switch the interface to a language, and return the study as it is worded in it."""
    translation.activate(language)
    return worded_in(study, language)


def activate_browser_language(request: HttpRequest) -> None:
    """Fall back on the browser's language, if the rater's own could not be looked up."""
    if translation.get_language() == settings.LANGUAGE_CODE:
        translation.activate(wanted_language(request, interface_languages()))


def wanted_language(request: HttpRequest, offered: Sequence[str]) -> str:
    """The link's language, or else the browser's, or else the first."""
    accepted = [code for code, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))]
    for code in [request.GET.get("lang", "").lower(), *accepted]:
        related = [language for language in offered if language.split("-")[0] == code.split("-")[0]]
        if related:
            return code if code in related else related[0]
    return offered[0]


def refuse_unreadable_form(request: HttpRequest, study: Study) -> HttpResponse | None:
    """The page that refuses a form from another site, or one that is too large. None for any other request."""
    if request.method != "POST":
        return None
    # Some privacy settings send "null".
    own_origins = ["null", f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    if request.headers.get("Origin", "null") not in own_origins:
        return render(request, "403_csrf.html", status=403)
    try:
        request.POST  # noqa: B018
    except (RequestDataTooBig, TooManyFieldsSent):
        for _ in range(DRAINED_MEGABYTES):  # a browser that is still sending would see a broken connection, not this
            request.read(MEGABYTE)
        return show_notice(request, study, "too_large", status=413)
    return None
