"""A person who takes part, and a reviewer's decisions on them."""

from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse

from annotation.limits import NAME_CHARACTERS
from annotation.models import Respondent, Study


class Participant(models.Model):
    """Someone who consented. What identifies a person is kept here or, for a panel, in `Panelist`."""

    ACTOR = "the participant"  # in the log, for what they did themselves

    class Outcome(models.TextChoices):
        COMPLETED = "completed"
        SCREENED_OUT = "screened_out", "Screened out"
        FAILED_CHECK = "failed_check", "Stopped by a check"
        FAILED_COMPREHENSION = "failed_comprehension", "Did not understand the task"
        WITHDREW = "withdrew"

    class Payment(models.TextChoices):
        UNPAID = "unpaid"
        PAID = "paid"
        WITHHELD = "withheld"

    respondent = models.OneToOneField(Respondent, models.CASCADE, primary_key=True, related_name="participant")
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=64, unique=True, help_text="The secret in the address of their pages.")
    platform = models.CharField(max_length=20, blank=True)
    external_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    platform_study_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    submission_id = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    browser = models.CharField(max_length=32, blank=True, help_text="A random cookie, set only to find duplicates.")
    is_on_shared_computer = models.BooleanField(default=False)
    language = models.CharField(max_length=12, default="en")
    consent_wording = models.TextField(blank=True)
    consented_at = models.DateTimeField()
    pages = models.JSONField(default=list, help_text="Their pages in order: see `surveys.pages.Page`.")
    steps_done = models.PositiveIntegerField(default=0)
    step_began_at = models.DateTimeField(null=True, help_text="When they left the page before this one.")
    check_answers = models.JSONField(default=dict, help_text="The evidence that each check gathered, by its key.")
    failed_checks = models.JSONField(default=list, help_text="Keys of the checks that exclude them, review aside.")
    hold_until = models.DateTimeField(null=True, help_text="Empty once they finish or their places are given back.")
    outcome = models.CharField(max_length=24, choices=Outcome, blank=True, help_text="Empty while they are under way.")
    finished_at = models.DateTimeField(null=True)
    payment = models.CharField(max_length=10, choices=Payment, default=Payment.UNPAID)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "external_id"], condition=~models.Q(external_id=""), name="participant_once"
            )
        ]
        indexes = [
            models.Index(fields=["study", "hold_until"], name="participant_holds"),
            models.Index(fields=["study", "submission_id"], name="participant_submission"),
            models.Index(fields=["study", "browser"], name="participant_browser"),
            # The console counts raters from this alone, without reading their long rows.
            models.Index(fields=["study", "outcome", "finished_at", "respondent"], name="participant_outcomes"),
        ]

    def __str__(self) -> str:
        return self.respondent.label

    def get_absolute_url(self) -> str:
        return reverse("step", args=[self.study.slug, self.token])

    def url_of_page(self, index: int) -> str:
        """The address of one page. Each has its own, so that no browser carries one page's answers into another."""
        return reverse("step", args=[self.study.slug, index + 1, self.token])

    @property
    def current_url(self) -> str:
        return self.get_absolute_url() if self.outcome else self.url_of_page(self.steps_done)

    @property
    def withdrawal_url(self) -> str:
        return "" if self.outcome == self.Outcome.WITHDREW else f"{self.current_url}withdraw/"

    @property
    def deadline(self) -> datetime:
        return self.consented_at + timedelta(minutes=self.study.spec.minutes_to_finish)

    @property
    def seconds_taken(self) -> float | None:
        return (self.finished_at - self.consented_at).total_seconds() if self.finished_at else None

    @property
    def is_late(self) -> bool:
        return self.finished_at is not None and not self.study.spec.is_panel and self.finished_at > self.deadline


class Decision(models.Model):
    """A reviewer's decision that can still be undone, with the standing that it replaced."""

    respondent = models.ForeignKey(Respondent, models.CASCADE, related_name="decisions")
    batch = models.CharField(max_length=32, db_index=True, help_text="Shared by decisions that were made together.")
    before = models.JSONField()

    def __str__(self) -> str:
        return f"Decision on {self.respondent}"
