"""The places that items have for raters, and who holds or has skipped each."""

from django.db import models

from annotation.models import Item, Study, random_draw
from surveys.models.participants import Participant


class Quota(models.Model):
    """How well one cohort covers one item. Only items that are in the field have a row."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="quotas", db_index=False)
    cohort = models.CharField(max_length=60, blank=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="quotas", db_index=False)
    taken = models.PositiveIntegerField(default=0, help_text="Raters who count for it, or hold it and may yet leave.")
    settled = models.PositiveIntegerField(default=0, help_text="Raters who count for it.")
    draw = models.FloatField(default=random_draw, help_text="Breaks ties between equally covered items.")
    changed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "cohort"], name="quota_once")]
        # With these, a claim reads a few rows however many items there are.
        indexes = [
            models.Index(fields=["study", "cohort", "taken", "draw"], name="quota_least_covered"),
            models.Index(fields=["study", "cohort", "settled"], name="quota_unsettled"),
        ]

    def __str__(self) -> str:
        return f"{self.item}: {self.taken}"


class Assignment(models.Model):
    """An item that was dealt to a participant."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments")
    position = models.PositiveIntegerField()
    is_counted = models.BooleanField(default=True, help_text="Whether it is part of its quota's `taken`.")
    is_settled = models.BooleanField(default=False, help_text="Whether it is part of its quota's `settled`.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="assignment_position_unique"),
            models.UniqueConstraint(fields=["participant", "item"], name="assignment_item_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.item} for {self.participant}"


class Skip(models.Model):
    """An item that a rater chose not to answer."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="skips")
    item = models.ForeignKey(Item, models.CASCADE, related_name="skips")

    def __str__(self) -> str:
        return f"{self.item} skipped by {self.participant}"
