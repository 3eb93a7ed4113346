from django.db import models
from django.urls import reverse

from annotation.models import Item, Respondent, Study
from runs.providers.base import ModelSettings


class Outcome(models.TextChoices):
    ANSWERED = "answered", "answered"
    REFUSED = "refused", "refused"
    CUT_OFF = "cut_off", "cut off"
    UNPARSED = "unparsed", "unparsed"
    FAILED = "failed", "failed"


class Run(models.Model):
    """One model, with its settings, answering one study."""

    respondent = models.OneToOneField(Respondent, models.CASCADE, primary_key=True, related_name="run")
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    settings = models.JSONField(help_text="The fields of `ModelSettings`. They name a key's variable, never the key.")
    has_own_label = models.BooleanField(help_text="The user named it, so only a command with that label resumes it.")
    concurrency = models.PositiveIntegerField()
    stop_reason = models.TextField(blank=True, help_text="Why no more calls are made until it is resumed.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.respondent.label

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.study.slug, self.pk])

    @property
    def model(self) -> ModelSettings:
        return ModelSettings(**self.settings)


class Sample(models.Model):
    """One answer sheet that a run owes. It is owed for as long as it has no outcome."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="samples", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="samples")
    number = models.PositiveIntegerField()
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    claimed_by = models.CharField(max_length=32, blank=True)
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item", "number"], name="sample_once")]
        indexes = [
            models.Index(fields=["run", "outcome", "id"], name="sample_owed"),
            models.Index(fields=["run", "claimed_until"], name="sample_claimed"),
        ]

    def __str__(self) -> str:
        return f"{self.item}, sample {self.number}"


class Attempt(models.Model):
    """One call: exactly what was asked, and exactly what came back."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="attempts")
    request = models.JSONField()
    reply = models.TextField(blank=True)
    details = models.JSONField(default=dict, help_text="What else the provider reported, such as tokens used.")
    outcome = models.CharField(max_length=10, choices=Outcome)
    error = models.TextField(blank=True)
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.sample}: {self.outcome}"
