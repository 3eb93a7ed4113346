"""A study's log, which is only ever added to."""

from typing import Any, NoReturn

from django.db import models

from annotation.limits import NAME_CHARACTERS
from annotation.models.answers import Respondent
from annotation.models.study import Study


def refuse_change() -> NoReturn:
    raise TypeError("The audit log is append-only.")


class AppendOnly(models.QuerySet["AuditEntry"]):
    def update(self, **changes: Any) -> NoReturn:
        refuse_change()

    def delete(self) -> NoReturn:
        refuse_change()

    # The exceptions: what reviewers wrote can quote a person, and goes when that person does.

    def blank(self, respondent: Respondent) -> None:
        models.QuerySet.update(self.filter(respondent=respondent), detail="")

    def forget(self, respondent: Respondent) -> None:
        models.QuerySet.update(self.filter(respondent=respondent), respondent=None, detail="")

    def reword(self, entry: "AuditEntry", detail: str) -> None:
        models.QuerySet.update(self.filter(pk=entry.pk), detail=detail)


class AuditEntry(models.Model):
    """Who did what to a study. Entries are only ever added."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    respondent = models.ForeignKey(Respondent, models.SET_NULL, null=True, related_name="audit_entries")
    actor = models.CharField(max_length=NAME_CHARACTERS)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AppendOnly.as_manager()

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            refuse_change()
        super().save(**options)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse_change()
