"""A study and its items."""

from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from random import random

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext

from annotation.limits import NAME_CHARACTERS
from annotation.questions.instrument import Instrument
from annotation.questions.per_item.own_options import untranslated
from annotation.questions.placeholders import fill
from annotation.spec import StudySpec
from annotation.studies.texts import translated

HIDDEN_PREFIX = "_"  # of the slug of a study that is being filled or discarded


class CompiledSpec:
    def __init__(self, spec_json: str, language: str = "") -> None:
        spec = StudySpec.model_validate_json(spec_json)
        self.spec = spec = translated(spec, language) if language in spec.languages[1:] else spec
        self.instrument = Instrument(spec.questions)
        self.demographics = Instrument(spec.demographics)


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
    spec_json = models.TextField(
        help_text="The checked study file, with `extends` resolved. Its meaning never changes."
    )
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_simulation = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VisibleStudies()
    _language = ""

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    def in_language(self, language: str) -> "Study":
        """A copy that is worded in one of `spec.languages`. Keys and values stay the same."""
        worded = copy(self)
        worded._language = language
        return worded

    @property
    def language(self) -> str:
        return self._language or self.spec.languages[0]

    @property
    def spec(self) -> StudySpec:
        return compile_spec(self.spec_json, self._language).spec

    @property
    def instrument(self) -> Instrument:
        return compile_spec(self.spec_json, self._language).instrument

    @property
    def demographics(self) -> Instrument:
        return compile_spec(self.spec_json, self._language).demographics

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
    is_retired = models.BooleanField(default=False, help_text="No new rater gets it. Its ratings stay.")

    _untranslated: Mapping[str, str] = {}  # an item's own options are stored in the first language

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="item_key_unique"),
            models.UniqueConstraint(fields=["study", "position"], name="item_position_unique"),
        ]

    def __str__(self) -> str:
        return self.key

    def in_language(self, language: str) -> "Item":
        """A copy to show, never to save, in which a column such as `actor.de` stands in for `actor`."""
        worded = copy(self)
        worded.text = self.columns.get(f"text.{language}") or self.text
        worded.columns = {name: self.columns.get(f"{name}.{language}") or cell for name, cell in self.columns.items()}
        replaced = {untranslated(name): cell for name, cell in self.columns.items() if cell != worded.columns[name]}
        worded._untranslated = {**replaced, **self._untranslated}
        return worded

    @property
    def piped_values(self) -> dict[str, str]:
        return {**self.columns, **self._untranslated, "id": self.key, "text": self.text, "scenario": self.scenario}
