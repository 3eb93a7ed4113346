"""Limits guesses at a password, without knowing anyone's IP address.

Attempts are counted for each username, and for all of them together. A browser that has signed in before carries a
signed cookie and is counted apart, so that a stranger's guesses cannot lock a researcher out of a running study.
"""

import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.errors import BystanderError, counted
from annotation.models import SignInAttempt

WINDOW = timedelta(minutes=15)
PER_USERNAME, IN_ALL = 5, 100
COOKIE, COOKIE_LIFE = "known_browser", timedelta(days=365)


class TooManyAttemptsError(BystanderError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        super().__init__(f"Too many wrong passwords. Try again in {counted(math.ceil(self.seconds / 60), 'minute')}.")


def begin_attempt(request: HttpRequest, username: str) -> SignInAttempt:
    """Counts an attempt to sign in, or raises TooManyAttemptsError.

    Call it before the password is checked, so that guesses sent all at once are limited too.
    """
    browser = request.get_signed_cookie(COOKIE, "", salt=username, max_age=COOKIE_LIFE)
    # Keyed, because people type their password into the wrong box.
    bucket = salted_hmac(COOKIE, f"{browser}:{username.casefold()}", algorithm="sha256").hexdigest()
    attempts, now = SignInAttempt.objects.order_by("created_at"), timezone.now()
    limits = [(attempts.filter(bucket=bucket), PER_USERNAME)]
    if not browser:
        limits.append((attempts.filter(is_from_known_browser=False), IN_ALL))
    with transaction.atomic():
        lock_attempts()
        attempts.filter(created_at__lte=now - WINDOW).delete()
        for counted_attempts, limit in limits:
            if counted_attempts.count() >= limit:
                raise TooManyAttemptsError(counted_attempts[0].created_at + WINDOW - now)
        return SignInAttempt.objects.create(bucket=bucket, is_from_known_browser=bool(browser))


def lock_attempts() -> None:
    """Has attempts counted one at a time, as SQLite's transactions already do."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {SignInAttempt._meta.db_table} IN EXCLUSIVE MODE")


def clear_attempts(attempt: SignInAttempt) -> None:
    SignInAttempt.objects.filter(bucket=attempt.bucket).delete()


def remember_browser(response: HttpResponseBase, username: str) -> None:
    response.set_signed_cookie(
        COOKIE,
        secrets.token_urlsafe(12),
        salt=username,
        max_age=COOKIE_LIFE,
        path=reverse("sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
