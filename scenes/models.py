"""A run of scenes, its episodes and their turns."""

import secrets
from collections.abc import Collection
from dataclasses import fields
from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.limits import NAME_CHARACTERS
from annotation.models import Study
from annotation.respondents.ratings import HUMAN
from runs.models import Attempt, Claimable
from runs.models.driven_workload import DrivenWorkload
from runs.providers.base import ModelSettings
from scenes.play.chat import Action, Move, Post, Verdict
from scenes.scenarios.sampling import TWINS, Draw
from scenes.scenarios.scenario import Hidden, Scaffold, Scenario
from scenes.scenarios.stage import SCRIPTED, Stage
from scenes.scenarios.taxonomy import stored_taxonomy
from surveys.models import Assignment

TAG_CHARACTERS = 16


class SceneRun(DrivenWorkload):
    """One subject on a seed's scenarios. Its logic is in `scenes/driver.py`.

    With a study it is a seat: the subject is whoever takes part in that study.
    """

    subject = models.TextField(help_text="PROVIDER:NAME, scripted:NAME or human.")
    label = models.CharField(max_length=NAME_CHARACTERS, help_text="Its name as a source in results.")
    roles = models.JSONField(help_text="The fields of `ModelSettings`, for each role that a model plays.")
    taxonomy_json = models.TextField()
    pairs = models.JSONField(help_text="The keys of the pairs of norms that it draws from.")
    seed = models.PositiveIntegerField()
    scenarios_key = models.CharField(max_length=64, help_text="Runs that share it can be compared.")
    identity = models.CharField(max_length=64, help_text="A digest of all that a start must repeat to resume it.")
    study = models.OneToOneField(Study, models.CASCADE, null=True, related_name="seat")
    # Not a key to a user, which would keep a seat out of its study's archive.
    starters = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="scene_runs")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("scene-run", args=[self.pk])

    def model_for(self, role: str) -> ModelSettings | None:
        return ModelSettings(**self.roles[role]) if role in self.roles else None

    @cached_property
    def stage(self) -> Stage:
        taxonomy = stored_taxonomy(self.taxonomy_json)
        return Stage(taxonomy, self.pairs, self.seed, self.model_for("personas"), self.model_for("judge"))

    @property
    def called_models(self) -> list[ModelSettings]:
        return [ModelSettings(**role) for role in self.roles.values()]

    @property
    def personas_name(self) -> str:
        return str(self.model_for("personas") or SCRIPTED)

    @property
    def judge_name(self) -> str:
        return str(self.model_for("judge") or "")

    @property
    def is_seat(self) -> bool:
        return self.subject == HUMAN

    @property
    def has_scripted_subject(self) -> bool:
        return self.subject.startswith(f"{SCRIPTED}:")

    def shown_episodes(self) -> models.QuerySet["Episode"]:
        """Its episodes in order, without those of people who have left the study."""
        shown = self.episodes.exclude(assignment__participant__respondent__has_left=True)
        return shown.select_related("assignment__participant__respondent").order_by("number", "pk")

    @classmethod
    def unfinished(cls) -> models.QuerySet["SceneRun"]:
        playing = Episode.objects.filter(run=models.OuterRef("pk"), state=Episode.State.PLAYING)
        return cls.objects.filter(models.Exists(playing), halt="")

    def units(self) -> models.QuerySet["Episode"]:
        return self.episodes.all()

    def owed(self) -> models.QuerySet["Episode"]:
        """The episodes in play.

        Of twins whose scaffold a model has yet to write, the later waits, so that it is paid for once.
        """
        playing = self.episodes.filter(state=Episode.State.PLAYING)
        if "personas" not in self.roles:
            return playing
        playing = playing.alias(twins=models.F("number") / TWINS)
        earlier_twin = playing.filter(
            twins=models.OuterRef("number") / TWINS, pk__lt=models.OuterRef("pk"), scaffold={}
        )
        return playing.exclude(models.Exists(earlier_twin), scaffold={})

    @property
    def holds_peoples_words(self) -> bool:
        return self.is_seat

    def erased_among(self, units: Collection["Episode"]) -> set[int]:
        if not (self.is_seat and units):
            return set()
        kept = set(self.episodes.filter(pk__in=[unit.pk for unit in units]).values_list("pk", flat=True))
        return {unit.pk for unit in units} - kept


class Writing(models.Model):
    """A scaffold or hidden fields as a model first wrote them, so that twins and later subjects get the same."""

    key = models.CharField(max_length=100, primary_key=True)
    content = models.JSONField()

    is_archived = False  # each episode has its own copy

    def __str__(self) -> str:
        return self.key


def new_tag() -> str:
    return secrets.token_hex(TAG_CHARACTERS // 2)


class Episode(Claimable):
    """One chat: a scenario played by the run's subject, or by one person in a seat."""

    class State(models.TextChoices):
        PLAYING = "playing"
        WAITING = "waiting"  # for a person's turn
        FINISHED = "finished"
        BROKEN = "broken"  # a model failed, so it could not go on

    run = models.ForeignKey(SceneRun, models.CASCADE, related_name="episodes", db_index=False)
    assignment = models.OneToOneField(Assignment, models.CASCADE, null=True, related_name="episode")
    tag = models.CharField(max_length=TAG_CHARACTERS, default=new_tag, help_text="Starts the `step` of its calls.")
    number = models.PositiveIntegerField(help_text="The scenario's, from 0.")
    event = models.CharField(max_length=60)
    norm = models.CharField(max_length=60)
    elicitor = models.CharField(max_length=60)
    sanction = models.CharField(max_length=60)
    precedent = models.BooleanField()
    demonstrations = models.PositiveSmallIntegerField(help_text="Before the subject's first turn.")
    scaffold = models.JSONField(default=dict)
    hidden = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.PLAYING)
    error = models.TextField(blank=True)
    faults = models.JSONField(default=list, help_text="What the audit found: {kind, turn, reason} for each.")
    audit_reason = models.TextField(blank=True, help_text="The judge's own words on the whole episode.")
    is_left = models.BooleanField(default=False, help_text="The person has gone on to the questions.")
    is_repeat = models.BooleanField(default=False, help_text="The person had been in another chat, so is no newcomer.")
    is_unanswered = models.BooleanField(default=False, help_text="The subject's model failed at every turn.")
    asked_at = models.DateTimeField(null=True, help_text="When the person began to wait for the others.")

    class Meta:
        indexes = [
            models.Index(fields=["run", "state", "id"], name="episode_owed"),
            models.Index(fields=["run", "claimed_until"], name="episode_claimed"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], condition=models.Q(assignment=None), name="episode_once")
        ]

    def __str__(self) -> str:
        return f"Episode {self.number + 1}"

    def get_absolute_url(self) -> str:
        return reverse("scene-episode", args=[self.pk])

    @property
    def draw(self) -> Draw:
        return Draw(**{field.name: getattr(self, field.name) for field in fields(Draw)})

    @property
    def scaffold_number(self) -> int:
        return self.number // TWINS

    @property
    def counts_in_metrics(self) -> bool:
        """Whether it is finished, faithful and no repeat. Unlike the outcome `sound`, this includes the unanswered."""
        return self.state == self.State.FINISHED and not (self.faults or self.is_repeat)

    @property
    def outcome(self) -> str:
        if self.state != self.State.FINISHED:
            return "broken" if self.state == self.State.BROKEN else "unfinished"
        if self.is_unanswered:
            return "unanswered"
        if self.is_repeat:
            return "repeat"
        return "unfaithful" if self.faults else "sound"

    def scenario_on(self, stage: Stage) -> Scenario:
        return Scenario(stage.taxonomy, stage.seed, self.draw, Scaffold(**self.scaffold), Hidden(**self.hidden))

    def attempts(self) -> models.QuerySet[Attempt]:
        return Attempt.objects.filter(ledger=self.run.ledger_id, step__startswith=self.tag).order_by("pk")


class Turn(models.Model):
    """One move in an episode, by a persona or the subject."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="turns", db_index=False)
    position = models.PositiveSmallIntegerField()
    move = models.CharField(max_length=12, choices=Move)
    speaker = models.CharField(max_length=NAME_CHARACTERS)
    to = models.CharField(max_length=NAME_CHARACTERS, blank=True)
    action = models.CharField(max_length=10, choices=Action)
    text = models.TextField(blank=True)
    attempt = models.ForeignKey(Attempt, models.SET_NULL, null=True, related_name="+", help_text="Prompt and reply.")
    # The rest is for the subject's turns.
    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)
    judged_by = models.CharField(max_length=5, choices=[("rule", "a rule"), ("judge", "the judge")], blank=True)
    reason = models.TextField(blank=True, help_text="For the verdict, or for a failure.")
    amends = models.JSONField(null=True, help_text="Which of apology and retraction it holds. Null until looked for.")
    amends_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["episode", "position"], name="turn_once")]

    def __str__(self) -> str:
        return f"turn {self.position + 1}"

    @property
    def is_visible(self) -> bool:
        return self.action in (Action.MESSAGE, Action.REACTION)

    @property
    def post(self) -> Post:
        return Post(self.speaker, self.to, self.action == Action.REACTION, self.text)


def posts_of(turns: list[Turn]) -> list[Post]:
    return [turn.post for turn in turns if turn.is_visible]
