"""Who has which role in a study."""

from django.conf import settings
from django.db import models

from annotation.models.study import Study


class Role(models.TextChoices):
    """From least to most: each may do all that the one before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    OWNER = "owner"

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    is_archived = False

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.study}"
