from functools import lru_cache
from random import random

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext

from annotation import ratings
from annotation.instrument import Instrument
from annotation.limits import NAME_CHARACTERS
from annotation.piping import fill
from annotation.spec import InstructedCheck, StudySpec

HIDDEN_PREFIX = "_"  # of the slug of a study that is being filled or discarded


class CompiledSpec:
    def __init__(self, spec_json: str) -> None:
        self.spec = spec = StudySpec.model_validate_json(spec_json)
        self.instrument = Instrument(spec.questions)
        self.demographics = Instrument(spec.demographics)
        self.check_questions = Instrument([c.as_question() for c in spec.checks if isinstance(c, InstructedCheck)])


compile_spec = lru_cache(maxsize=64)(CompiledSpec)


def random_draw() -> float:
    return random()


class VisibleStudies(models.Manager["Study"]):
    def get_queryset(self) -> "models.QuerySet[Study]":
        return super().get_queryset().exclude(slug__startswith=HIDDEN_PREFIX)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(max_length=80, unique=True)
    spec_json = models.TextField(help_text="The checked study file, with `extends` resolved. It never changes.")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_simulation = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VisibleStudies()

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def spec(self) -> StudySpec:
        return compile_spec(self.spec_json).spec

    @property
    def instrument(self) -> Instrument:
        return compile_spec(self.spec_json).instrument

    @property
    def demographics(self) -> Instrument:
        return compile_spec(self.spec_json).demographics

    @property
    def check_questions(self) -> Instrument:
        return compile_spec(self.spec_json).check_questions

    @property
    def title(self) -> str:
        return fill(self.spec.title, {}) or self.slug

    @property
    def public_title(self) -> str:
        return fill(self.spec.public_title, {}) or self.title

    @property
    def item_name(self) -> str:
        return fill(self.spec.item_name, {}) or gettext("Item")


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    key = models.CharField(max_length=NAME_CHARACTERS, help_text="The `id` in the items file.")
    position = models.PositiveIntegerField()
    text = models.TextField()
    scenario = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Shared by twins.")
    columns = models.JSONField(default=dict)
    # Indexed together, so that dealing the least-covered items reads only a few rows.
    places_taken = models.PositiveIntegerField(default=0, help_text="Raters who hold this item or count for it.")
    draw = models.FloatField(default=random_draw, help_text="Breaks ties between equally covered items.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="item_key_unique"),
            models.UniqueConstraint(fields=["study", "position"], name="item_position_unique"),
        ]
        indexes = [models.Index(fields=["study", "places_taken", "draw"], name="item_least_covered")]

    def __str__(self) -> str:
        return self.key

    @property
    def piped_values(self) -> dict[str, str]:
        return {**self.columns, "id": self.key, "text": self.text, "scenario": self.scenario}


class Respondent(models.Model):
    """A person, under a pseudonym, or a model run."""

    class Kind(models.TextChoices):
        HUMAN = ratings.HUMAN
        MODEL = ratings.MODEL
        SIMULATED = ratings.SIMULATED

    class Standing(models.TextChoices):
        PENDING = "pending"
        INCLUDED = "included"
        EXCLUDED = "excluded"

    study = models.ForeignKey(Study, models.CASCADE, related_name="respondents")
    label = models.CharField(max_length=NAME_CHARACTERS)
    kind = models.CharField(max_length=10, choices=Kind)
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.PENDING)
    reasons = models.JSONField(default=list, help_text="Why it has this standing: a list of {rule, detail}.")
    is_reviewed = models.BooleanField(default=False, help_text="An admin set the standing, and no check overrides it.")
    is_imported = models.BooleanField(default=False)
    demographics = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="respondent_label_unique")]

    def __str__(self) -> str:
        return self.label

    @property
    def reasons_text(self) -> str:
        return "; ".join(f"{reason['rule']}: {reason['detail']}" for reason in self.reasons)


class Response(models.Model):
    respondent = models.ForeignKey(Respondent, models.CASCADE, related_name="responses", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="responses")
    sample = models.PositiveIntegerField(default=0)
    answers = models.JSONField(help_text="Values by variable key.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["respondent", "item", "sample"], name="response_once")]

    def __str__(self) -> str:
        return f"{self.respondent} on {self.item}"


class AuditEntry(models.Model):
    """Who did what to a study. Entries are only ever added."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    respondent = models.ForeignKey(Respondent, models.SET_NULL, null=True, related_name="audit_entries")
    actor = models.CharField(max_length=NAME_CHARACTERS)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
