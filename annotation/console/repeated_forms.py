"""Carries out a console form once, however often a browser sends it.

Django masks the CSRF token afresh for each page that it renders, so the token names the page. The same fields from the
same page are a repeat: a double click, a reload, or Back and send again. The first request leaves a receipt, whose
unique key decides between two that arrive at once. Other fields, or a page loaded since, are a new request.

Back loads a page afresh, so what is sent from there is meant. The exception is a form tagged `adds_one`: its page
looks the same after it has been carried out, and so keeps its first name.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import get_random_string, salted_hmac
from django_htmx.http import HttpResponseClientRedirect

from annotation.console.stale_forms import FIRST_TOKEN_FIELD, TOKEN_FIELD, nothing_done
from annotation.models.receipts import FormReceipt

KEPT_FOR = timedelta(days=30)
WAIT_SECONDS = 20
ALREADY_SENT = "This form had already been sent, so nothing was done again. To repeat it, open the form afresh."
STILL_AT_WORK = "This form had already been sent, and that has not finished. See what came of it before you try again."


class Sending:
    """One request's dealings with its receipt."""

    def __init__(self, request: HttpRequest, page_token: str) -> None:
        self.page_token = page_token
        self.page = keyed_hash("page", request.user.pk, page_token)
        self.key = keyed_hash("form", self.page, request.get_full_path(), contents_of(request))
        self.receipt = FormReceipt()
        self.has_written = False

    def claim(self) -> bool:
        """Takes the receipt, and says whether this request is the first.

        A repeat waits for the first to end, and takes its place if that did nothing.
        """
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            self.receipt, is_first = FormReceipt.objects.get_or_create(key=self.key, defaults={"page": self.page})
            if is_first or self.receipt.is_finished or time.monotonic() > deadline:
                return is_first
            time.sleep(0.1)

    def watch(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        """Runs a query, and notes whether it writes."""
        if sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE")):
            self.has_written = True
        return execute(sql, *arguments)

    @property
    def name_of_next_page(self) -> str:
        """Names the page that answers this request, so that its button works once even if Back fetches it again."""
        return keyed_hash("next page", self.page_token, self.key)

    def finish(self, *, is_carried_out: bool, led_to: str = "") -> None:
        """Keeps the receipt if the form changed something. Any other, such as a preview, may be sent again."""
        own = FormReceipt.objects.filter(key=self.key)
        if not (is_carried_out and self.has_written):
            own.delete()
            return
        # Only a page's last form counts, so a script can open, pause and open a study with one token.
        FormReceipt.objects.filter(page=self.page, is_finished=True).delete()
        FormReceipt.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        own.update(is_finished=True, led_to=led_to)


def only_once(
    request: HttpRequest, carry_out: Callable[[], HttpResponseBase], *, answers_repeats: bool = False
) -> HttpResponseBase:
    """Calls `carry_out`, unless the request repeats one that has changed something."""
    page_token = page_token_of(request)
    if not page_token:
        return carry_out()
    sending = vars(request)["sending"] = Sending(request, page_token)
    if not sending.claim():
        if answers_repeats and sending.receipt.is_finished:
            return carry_out()
        return answer_repeat(request, sending.receipt)
    try:
        with connection.execute_wrapper(sending.watch):
            response = carry_out()
    except Exception:
        sending.finish(is_carried_out=False)
        raise
    if response.has_header("Location"):
        sending.finish(is_carried_out=not has_error_message(request), led_to=urlsplit(response["Location"]).path)
    else:  # a view redirects once it has acted, unless it has a secret to show
        sending.finish(is_carried_out=answers_repeats)
    return response


def page_token_of(request: HttpRequest) -> str:
    """The token that names the page which a form was on.

    It is empty for a script that sends its cookie's own token, which is shorter and names no page.
    """
    if request.method != "POST":
        return ""
    token = request.POST.get(FIRST_TOKEN_FIELD) or request.POST.get(TOKEN_FIELD, "")
    return token if len(token) == CSRF_TOKEN_LENGTH else ""


def contents_of(request: HttpRequest) -> list[Any]:
    contents: list[Any] = []
    for name, values in sorted(request.POST.lists()):
        if name not in (TOKEN_FIELD, FIRST_TOKEN_FIELD):
            contents.append([name, values])
    for name in sorted(request.FILES):
        for upload in request.FILES.getlist(name):
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            contents.append([name, upload.name, digest.hexdigest()])
    return contents


def keyed_hash(purpose: str, *parts: Any) -> str:
    """Hashes the parts with the install's secret key.

    The page's token is in every hash and is never stored, so no guess at the fields can be tested against one.
    """
    # The salt is no module's name. Stored receipts were made with it, so it never changes.
    return salted_hmac(f"annotation.repeats.{purpose}", json.dumps(parts), algorithm="sha256").hexdigest()


def has_error_message(request: HttpRequest) -> bool:
    pending: Any = messages.get_messages(request)
    has_error = any(message.level == messages.ERROR for message in pending)
    pending.used = False  # they are still to be shown
    return has_error


def answer_repeat(request: HttpRequest, receipt: FormReceipt) -> HttpResponseBase:
    """Leads where the first one led, since after a double click this is the only answer that the browser shows."""
    is_htmx = "HX-Request" in request.headers
    if receipt.led_to:
        messages.info(request, ALREADY_SENT)
        onward = request.get_full_path() if receipt.led_to == request.path else receipt.led_to
        return HttpResponseClientRedirect(onward) if is_htmx else redirect(onward)
    if is_htmx:
        return HttpResponse(status=204)  # the page keeps what the first one put there
    return nothing_done(request, "Already sent", STILL_AT_WORK)


def name_of_page(request: HttpRequest) -> str:
    """Names the page that answers the request. It is empty for a GET, whose page `console.js` knows again."""
    sending: Sending | None = vars(request).get("sending")
    return sending.name_of_next_page if sending else ""


def is_repeat(request: HttpRequest) -> bool:
    """Whether the request repeats one that has finished. Only a view marked `shows_a_secret` ever meets one."""
    sending: Sending | None = vars(request).get("sending")
    return sending is not None and sending.receipt.is_finished


def form_secret(request: HttpRequest) -> str:
    """A new secret, which a repeat of the request gets again though it is stored nowhere."""
    sending: Sending | None = vars(request).get("sending")
    if sending:
        return keyed_hash("secret", str(sending.receipt.pk), sending.page_token)[:43]
    return get_random_string(43)
