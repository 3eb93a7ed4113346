"""The record of calls to models, whatever they were made for."""

import time

from django.db import models

from annotation.models import Study
from runs.providers.base import DEFAULT_TIMEOUT, Adaptation

# What an erased call keeps of its words.
BLANKS: dict[str, object] = {"step": "", "request": {}, "reply": "", "body": "", "details": {}, "error": ""}
ERASED_ERROR = "The server's error was erased with the chat that it came from."


class Outcome(models.TextChoices):
    ANSWERED = "answered", "answered"
    REFUSED = "refused", "refused"
    CUT_OFF = "cut_off", "cut off"
    UNPARSED = "unparsed", "unparsed"
    FAILED = "failed", "failed"


class Ledger(models.Model):
    """What a workload's calls may cost and have cost, in US dollars. Change it only under `claims.lock`."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="ledgers")
    prices = models.JSONField(default=dict, help_text="[input, output] per million tokens, by model.")
    budget = models.FloatField(null=True)
    spent = models.FloatField(default=0)
    held = models.FloatField(default=0, help_text="The most that calls in flight, or lost in flight, can have cost.")
    requests_per_minute = models.PositiveIntegerField(null=True)
    tokens_per_minute = models.PositiveIntegerField(null=True)
    timeout = models.FloatField(null=True, help_text="The seconds that a whole call may take. Empty for the default.")
    adaptations = models.JSONField(default=dict, help_text="Changes of form that servers demanded, by model.")
    shifts = models.JSONField(default=dict, help_text="Who is at work: {until, calls} by the shift's name.")

    def __str__(self) -> str:
        return f"ledger {self.pk}"

    @property
    def seconds_per_call(self) -> float:
        return self.timeout or DEFAULT_TIMEOUT

    @property
    def live_shifts(self) -> dict[str, dict[str, int]]:
        """What each live `WorkLoop` last recorded of itself, by its name. A shift is the stored word for a loop."""
        return {name: shift for name, shift in self.shifts.items() if shift["until"] > time.time()}

    @property
    def calls_in_flight(self) -> int:
        """How many calls are out to a server, which someone may be paying for."""
        return sum(shift["calls"] for shift in self.live_shifts.values())

    @property
    def seconds_waited(self) -> float | None:
        """How long the oldest call in flight has been out."""
        starts = [shift["since"] for shift in self.live_shifts.values() if "since" in shift]
        return max(0.0, time.time() - min(starts)) if starts else None

    @property
    def notes(self) -> list[str]:
        """A sentence for each change of form that a server demanded."""
        notes = []
        for model, names in self.adaptations.items():
            for name in names:
                notes.append(f"{model}: {Adaptation(name).note}")
        return notes


class Pace(models.Model):
    """When a model at a server may next be called, in seconds since 1970. Every workload with a limit shares it."""

    key = models.CharField(max_length=64, primary_key=True)
    requests_free_at = models.FloatField(default=0)
    tokens_free_at = models.FloatField(default=0)

    is_archived = False

    def __str__(self) -> str:
        return self.key


class Attempt(models.Model):
    """One call: exactly what was asked, and exactly what came back."""

    ledger = models.ForeignKey(Ledger, models.CASCADE, related_name="attempts")
    sample = models.ForeignKey("runs.Sample", models.CASCADE, null=True, related_name="attempts")
    step = models.TextField(blank=True, help_text="What the call was for, where a unit of work makes several.")
    model = models.TextField(default="", help_text="PROVIDER:NAME, as asked for.")
    reported_model = models.TextField(blank=True)
    request = models.JSONField()
    reply = models.TextField(blank=True, help_text="The model's text, or the body of an error.")
    body = models.TextField(blank=True, help_text="All that the server sent around the text, with any thinking.")
    details = models.JSONField(default=dict, help_text="What else the provider reported, such as why it stopped.")
    outcome = models.CharField(max_length=10, choices=Outcome)
    error = models.TextField(blank=True)
    input_tokens = models.PositiveBigIntegerField(null=True)
    output_tokens = models.PositiveBigIntegerField(null=True, help_text="Reasoning tokens included.")
    reasoning_tokens = models.PositiveBigIntegerField(null=True)
    cost = models.FloatField(null=True, help_text="Empty when the price or the tokens are not known.")
    held = models.FloatField(null=True, help_text="What stays held for it, when its cost cannot be known.")
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.sample or self.step}: {self.outcome}"

    def blank(self) -> None:
        """Erases its words, and keeps what it cost. It does not save."""
        for name, value in BLANKS.items():
            setattr(self, name, value)
