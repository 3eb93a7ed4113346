"""Ways in. A secret is stored only as its hash, so a copy of the database opens nothing."""

import hashlib

from django.conf import settings
from django.db import models

from annotation.limits import NAME_CHARACTERS
from annotation.models.members import Role
from annotation.models.study import Study


def digest_of(secret: str) -> str:
    """Our secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Invitation(models.Model):
    """A link that gives one person a role. It is deleted when it is used."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Whom it is meant for.")
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    expires_at = models.DateTimeField()

    is_archived = False

    def __str__(self) -> str:
        return f"{self.role} ({self.note})" if self.note else self.role


class ApiToken(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=NAME_CHARACTERS)
    digest = models.CharField(max_length=64, unique=True)
    start = models.CharField(max_length=12, help_text="Its first characters, by which its holder can tell it.")
    is_read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True, help_text="To the hour.")

    is_archived = False

    def __str__(self) -> str:
        return self.name


class SignInAttempt(models.Model):
    """A recent sign-in that has not succeeded: see `annotation.accounts.sign_in`."""

    bucket = models.CharField(max_length=64, db_index=True, help_text="A keyed hash of the username and the browser.")
    is_from_known_browser = models.BooleanField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    is_archived = False

    def __str__(self) -> str:
        return f"attempt at {self.created_at}"
