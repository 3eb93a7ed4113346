"""Long work and how it ended."""

from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.limits import NAME_CHARACTERS
from annotation.models.members import Role
from annotation.models.study import Study


def jobs_folder() -> Path:
    return Path(settings.DATA_DIR) / "jobs"


class Job(models.Model):
    """Long work that someone asked for: see `annotation.jobs.running`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4)
    kind = models.CharField(max_length=NAME_CHARACTERS, help_text="The dotted path of its function.")
    title = models.CharField(max_length=NAME_CHARACTERS)
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=64, unique=True, help_text="A hash that is shared by requests for the same work.")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="jobs")
    role = models.CharField(max_length=10, choices=Role, help_text="The least role in the study that may see it.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    starts = models.PositiveSmallIntegerField(default=0, help_text="Above 1, a worker died with it in hand.")
    result = models.JSONField(default=dict, help_text="The fields of `annotation.jobs.Result`.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    is_archived = False

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def folder(self) -> Path:
        return jobs_folder() / str(self.pk)

    @property
    def file(self) -> Path | None:
        """What it made to download."""
        return self.folder / self.result["file"] if self.result.get("file") else None

    @property
    def uploads(self) -> list[Path]:
        return [self.folder / name for name in self.arguments.get("names", ())]

    @property
    def makes_copy(self) -> bool:
        """Whether it leaves some of the study's data in its folder, as an export or a report does."""
        return bool(self.file) or self.role == Role.VIEWER

    @property
    def actor(self) -> str:
        """Whom the audit log names."""
        return self.user.get_username() if self.user else "Bystander"

    @property
    def is_finished(self) -> bool:
        return self.state == self.State.FINISHED

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None
