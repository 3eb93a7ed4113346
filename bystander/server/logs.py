"""Logs that hold no key, no identifier, no rater's secret address and no IP address.

An exception's text may quote anything, so it is left out unless its kind is known to speak only of code or machines.
What is left is searched for secrets by their value and by their shape.
"""

import logging
import os
import re
import traceback
from collections.abc import Iterator
from ipaddress import ip_address
from threading import ExceptHookArgs
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import InterfaceError, OperationalError
from django.template import TemplateDoesNotExist

HIDDEN = "[hidden]"
IMPERSONAL_ERRORS = (
    *(AttributeError, ImportError, NameError, SyntaxError, ImproperlyConfigured, TemplateDoesNotExist),
    *(OSError, InterfaceError, OperationalError),
)
SECRET_VARIABLE = re.compile(r"KEY(?!_VARIABLES)|TOKEN|SECRET|PASSWORD")
SHORTEST_SECRET = 8  # anything shorter is a dummy, and hiding it would garble the line
SECRET_SHAPES = re.compile(
    r"""
      (?<=/s/)[\w-]+/[^\s/?]\S*      # a rater's page
    | (?<=/console/join/)\S+         # an invitation
    | (?<=\?)[^\s=]+=\S*             # a query
    | (?<=://)[^\s/]+(?=@)           # a password in an address
    | (?<=Bearer\ )\S+ | \b(byst_|sk-|AIza)[\w-]{16,}  # keys
    | (?<=Invalid\ request\ from\ ).*  # gunicorn quotes the request
    | \b[0-9a-f]{24,}\b              # a token, or an id of Prolific's
    | (?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
MAYBE_IPV6 = re.compile(r"(?<![\w:])[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}(?!\w)", re.IGNORECASE)


class PrivateHandler(logging.StreamHandler):  # type: ignore[type-arg]
    def format(self, record: logging.LogRecord) -> str:
        lines = [with_route_for_path(record.getMessage(), getattr(record, "request", None))]
        error = record.exc_info[1] if record.exc_info else None
        if record.exc_info and error:
            if settings.DEBUG:
                lines += traceback.format_exception(*record.exc_info)
            else:
                lines = [without_texts(lines[0], error), *private_traceback(error)]
        text = scrubbed("\n".join(line.rstrip("\n") for line in lines))
        return f"{logging.Formatter().formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {text}"

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """Drops the record. The default would print it unscrubbed, as soon as a full disk has room again."""


def with_route_for_path(message: str, request: Any) -> str:
    match = getattr(request, "resolver_match", None)
    return message.replace(request.path, f"/{match.route}") if match else message


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then what led to it."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def without_texts(message: str, error: BaseException) -> str:
    """Takes the exceptions' texts out of a message, where Celery repeats them."""
    for one in chain_of(error):
        message = message.replace(repr(one), type(one).__name__)
    return message


def private_traceback(error: BaseException) -> Iterator[str]:
    for number, one in enumerate(reversed(list(chain_of(error)))):
        yield "Which led to:" if number else "Traceback (most recent call last):"
        yield from traceback.format_tb(one.__traceback__)
        text = str(one).partition("\n")[0] if isinstance(one, IMPERSONAL_ERRORS) else HIDDEN
        yield f"{type(one).__name__}: {text}"


def scrubbed(text: str) -> str:
    values = {value.strip() for name, value in os.environ.items() if SECRET_VARIABLE.search(name)}
    for secret in sorted(values, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return MAYBE_IPV6.sub(hidden_if_address, SECRET_SHAPES.sub(HIDDEN, text))


def hidden_if_address(match: re.Match[str]) -> str:
    for candidate in (match[0], match[0].removesuffix(":")):
        try:
            ip_address(candidate)
        except ValueError:
            continue
        return match[0].replace(candidate, HIDDEN)
    return match[0]


def log_thread_failure(failure: ExceptHookArgs) -> None:
    """Logs a thread's failure in place of Python's own hook, which prints the exception's text."""
    logging.getLogger(__name__).error("A thread failed.", exc_info=failure.exc_value)
