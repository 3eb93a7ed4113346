from django.db import models

from annotation.limits import NAME_CHARACTERS
from annotation.models.answers import Respondent
from annotation.models.study import Study


class AuditEntry(models.Model):
    """Who did what to a study. Entries are only ever added."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    respondent = models.ForeignKey(Respondent, models.SET_NULL, null=True, related_name="audit_entries")
    actor = models.CharField(max_length=NAME_CHARACTERS)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
