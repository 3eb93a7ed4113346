from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse

from annotation.limits import NAME_CHARACTERS
from annotation.models import Item, Respondent, Study


class Participant(models.Model):
    """Someone who consented. What identifies a person is kept here and nowhere else."""

    respondent = models.OneToOneField(Respondent, models.CASCADE, primary_key=True, related_name="participant")
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=64, unique=True, help_text="The secret in the address of their pages.")
    platform = models.CharField(max_length=20, blank=True)
    external_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    platform_study_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    submission_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    steps_done = models.PositiveIntegerField(default=0)
    check_answers = models.JSONField(default=dict)
    consented_at = models.DateTimeField()
    hold_until = models.DateTimeField(null=True, help_text="Empty once they finish or their places are given back.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "external_id"], condition=~models.Q(external_id=""), name="participant_once"
            )
        ]
        indexes = [models.Index(fields=["study", "hold_until"], name="participant_holds")]

    def __str__(self) -> str:
        return self.respondent.label

    def get_absolute_url(self) -> str:
        return reverse("step", args=[self.study.slug, self.token])

    @property
    def deadline(self) -> datetime:
        return self.consented_at + timedelta(minutes=self.study.spec.minutes_to_finish)

    @property
    def seconds_taken(self) -> float | None:
        return (self.finished_at - self.consented_at).total_seconds() if self.finished_at else None


class Assignment(models.Model):
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments")
    position = models.PositiveIntegerField()
    is_counted = models.BooleanField(default=True, help_text="Whether it is part of the item's `places_taken`.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="assignment_position_unique"),
            models.UniqueConstraint(fields=["participant", "item"], name="assignment_item_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.item} for {self.participant}"
