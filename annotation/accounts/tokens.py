"""API tokens. One acts as its user, with the roles that they have at the time. Deleting it revokes it."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import ApiToken
from annotation.models.access import digest_of

PREFIX = "byst_"  # so that a scanner, or a person, knows a leaked one for what it is


def create_token(user: User, name: str, *, is_read_only: bool = False, secret: str = "") -> str:
    """Makes a token. Returns its secret, which is random unless given and cannot be looked up again."""
    secret = secret or PREFIX + secrets.token_urlsafe(32)
    ApiToken.objects.create(
        user=user, name=name, digest=digest_of(secret), start=secret[:10], is_read_only=is_read_only
    )
    return secret


def use_token(secret: str) -> ApiToken | None:
    """Finds the token with this secret, and notes that it was used."""
    token = ApiToken.objects.filter(digest=digest_of(secret), user__is_active=True).select_related("user").first()
    now = timezone.now()
    if token and (token.used_at is None or now - token.used_at > timedelta(hours=1)):  # or every read would write
        ApiToken.objects.filter(pk=token.pk).update(used_at=now)
    return token
