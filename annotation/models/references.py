"""What a reviewer ruled to be the right answer."""

from django.db import models
from django.utils import timezone

from annotation.limits import NAME_CHARACTERS
from annotation.models.study import Item, Study


class Adjudication(models.Model):
    """A ruling on one question about one item. The latest that is not undone is the reference."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="adjudications")
    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications")
    question = models.TextField(help_text="Its key.")
    answers = models.JSONField(help_text="The value of each of the question's variables, by its key.")
    reason = models.TextField()
    actor = models.CharField(max_length=NAME_CHARACTERS)
    created_at = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Ruling on {self.question} of {self.item}"
