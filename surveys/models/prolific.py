"""What Bystander remembers of Prolific. No person's or submission's id is here: those stay on `Participant`."""

from django.db import models

from annotation.limits import NAME_CHARACTERS
from annotation.models import Study


class Listing(models.Model):
    """A study on Prolific that sends raters to one of ours. Sums are in pence or cents."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="listings")
    cohort = models.CharField(max_length=60, blank=True)
    prolific_id = models.CharField(max_length=24)
    address = models.TextField(help_text="Where it sends raters.")
    status = models.CharField(max_length=40)
    places = models.PositiveIntegerField()
    reward = models.PositiveIntegerField()
    project = models.CharField(max_length=64, blank=True, help_text="Its workspace pays. Empty if it is not known.")
    screen_out_reward = models.PositiveIntegerField(default=0)
    screen_out_places = models.PositiveIntegerField(default=0, help_text="Prolific pauses it once they are used up.")
    strays = models.PositiveIntegerField(default=0, help_text="Submissions that await review and match nobody here.")
    checked_at = models.DateTimeField(null=True, help_text="When its submissions were last read.")
    is_stale = models.BooleanField(default=False, help_text="An export went out when they could not be read.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "prolific_id"], name="listing_once")]

    def __str__(self) -> str:
        return f"{self.study} ({self.cohort})" if self.cohort else str(self.study)

    @property
    def is_draft(self) -> bool:
        return self.status == "UNPUBLISHED"


class Submission(models.Model):
    """What Prolific last said of a participant."""

    class Status(models.TextChoices):
        """In the order of which counts, when one person has several submissions."""

        APPROVED = "APPROVED"
        PARTIALLY_APPROVED = "PARTIALLY APPROVED"
        AWAITING_REVIEW = "AWAITING REVIEW"
        UNKNOWN = "UNKNOWN"
        ACTIVE = "ACTIVE"
        RESERVED = "RESERVED"
        SCREENED_OUT = "SCREENED OUT"
        REJECTED = "REJECTED"
        TIMED_OUT = "TIMED OUT"
        RETURNED = "RETURNED"
        MISSING = "MISSING"  # our own: Prolific has no submission from them

    participant = models.OneToOneField(
        "surveys.Participant", models.CASCADE, primary_key=True, related_name="submission"
    )
    status = models.CharField(max_length=20, choices=Status)
    has_wrong_code = models.BooleanField(default=False, help_text="The code itself is typed text, and may be an id.")
    is_asked_to_return = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.get_status_display()


class BonusBatch(models.Model):
    """One call that pays bonuses, or one list of them to paste. It is stored before the call is made."""

    class State(models.TextChoices):
        UNCLEAR = "unclear"
        PAID = "paid"
        NOT_PAID = "not_paid"
        LISTED = "listed", "Listed to paste"

    study = models.ForeignKey(Study, models.CASCADE, related_name="bonus_batches")
    name = models.CharField(max_length=NAME_CHARACTERS)
    state = models.CharField(max_length=10, choices=State)
    people = models.PositiveIntegerField()
    total = models.PositiveBigIntegerField(help_text="In pence or cents, with the fees if Prolific gave them.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "bonus batches"

    def __str__(self) -> str:
        return self.name

    @property
    def is_open(self) -> bool:
        """Whether it waits for an admin, who alone can say whether it was paid."""
        return self.state in (self.State.UNCLEAR, self.State.LISTED)


class Bonus(models.Model):
    """A bonus that someone has had, or may have had. The constraint is what keeps a repeat from paying twice."""

    batch = models.ForeignKey(BonusBatch, models.CASCADE, related_name="bonuses")
    participant = models.ForeignKey("surveys.Participant", models.CASCADE, related_name="bonuses", db_index=False)
    name = models.CharField(max_length=NAME_CHARACTERS)
    amount = models.PositiveIntegerField(help_text="In pence or cents.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "name"], name="bonus_once")]
        verbose_name_plural = "bonuses"

    def __str__(self) -> str:
        return f"{self.name} for {self.participant}"


class Webhook(models.Model):
    """This install's subscription to the events of a Prolific workspace."""

    is_archived = False

    workspace = models.CharField(max_length=24, unique=True)
    secret = models.TextField()
    target = models.TextField(blank=True, help_text="Where events go. Empty until Prolific has confirmed it.")

    def __str__(self) -> str:
        return self.workspace
