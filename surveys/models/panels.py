"""An expert panel: who is invited, which items each is to rate, and every version of their answers."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.limits import NAME_CHARACTERS
from annotation.models import Item, Response, Study, random_draw
from surveys.models.participants import Participant


class Panelist(models.Model):
    """Someone who is invited to a panel. Their name is kept here and nowhere else."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="panelists", db_index=False)
    name = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty after the retention date.")
    label = models.CharField(max_length=NAME_CHARACTERS, help_text="The pseudonym that their respondent has.")
    token = models.CharField(max_length=64, unique=True, help_text="The secret in their link.")
    participant = models.OneToOneField(
        Participant, models.CASCADE, null=True, related_name="panelist", help_text="Empty until they consent."
    )
    invited_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="panelist_label_unique")]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return self.url_of("panel-home")

    def url_of(self, page: str, *numbers: int) -> str:
        """The address of one of their pages, by the name of its route."""
        return reverse(page, args=[self.study.slug, *numbers, self.token])


class Allotment(models.Model):
    """An item in a panelist's share. Until they open it, it may pass to another."""

    panelist = models.ForeignKey(Panelist, models.CASCADE, related_name="allotments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="allotments")
    draw = models.FloatField(default=random_draw, help_text="Orders those that are not yet opened.")
    number = models.PositiveIntegerField(null=True, help_text="1 for the first that they opened. Empty until then.")
    shown_at = models.DateTimeField(null=True, help_text="When its page was last loaded.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["panelist", "item"], name="allotment_item_unique"),
            models.UniqueConstraint(fields=["panelist", "number"], name="allotment_number_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.item} for {self.panelist}"


class AnswerVersion(models.Model):
    """A panelist's answers to an item, as they were saved at one time. The response holds the latest."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField(help_text="1 for their first answers.")
    answers = models.JSONField(help_text="Values by variable key.")
    seconds = models.FloatField(null=True, help_text="Time on the page.")
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["response", "number"], name="answer_version_once")]

    def __str__(self) -> str:
        return f"{self.response}, version {self.number}"
