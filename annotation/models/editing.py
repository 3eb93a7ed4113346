"""The editor's texts: a study's file as it was typed, and unsaved work."""

from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.limits import NAME_CHARACTERS
from annotation.models.study import Study


class StudyText(models.Model):
    """A study file as the researcher wrote it, comments and all."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="typed")
    text = models.TextField()
    spec_json = models.TextField(help_text="What the text meant. The study's settings may have moved on since.")

    def __str__(self) -> str:
        return f"the file of {self.study}"


class WorkingCopy(models.Model):
    """One person's unsaved work in the editor, faults and all."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="working_copies")
    text = models.TextField()
    name = models.CharField(max_length=NAME_CHARACTERS, help_text="What to call it in a list.")
    source = models.CharField(max_length=80, blank=True, help_text="The slug of the study that it started from.")
    source_version = models.CharField(max_length=64, blank=True, help_text="Set when it is to replace that study.")
    source_text = models.TextField(blank=True, help_text="That study's file then, to show what has changed since.")
    source_number = models.BigIntegerField(null=True, help_text="Its id then. A draft that replaces it has another.")
    items_file = models.CharField(
        max_length=80, blank=True, help_text="In its folder. Without one, the source's items."
    )
    items_name = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="The name of the upload.")
    items_encoding = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="If its owner named one.")
    item_count = models.PositiveIntegerField(default=0)
    images_name = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="The name of the uploaded zip.")
    image_count = models.PositiveIntegerField(default=0)
    refusal = models.TextField(blank=True, help_text="Why the last upload or save did not go through.")
    updated_at = models.DateTimeField(auto_now=True)

    is_archived = False

    class Meta:
        verbose_name_plural = "working copies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("editor", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(settings.DATA_DIR) / "editor" / str(self.pk)
