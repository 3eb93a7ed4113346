"""A person's words are also in the prompts and replies of their episode's calls. Those go when the episode does."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left

from annotation.models import Study
from runs.claims import lock
from runs.models import Attempt, Ledger
from scenes.models import TAG_CHARACTERS, Episode, SceneRun


def blank(attempts: QuerySet[Attempt]) -> None:
    """What the calls cost stays, since it was spent."""
    attempts.update(step="", request={}, reply="", body="", details={}, error="")


def erase_calls_of_episode(instance: Episode, **_: Any) -> None:
    if instance.assignment_id:
        lock(instance.run)  # so that no shift is storing a turn of it
        blank(instance.attempts())


def erase_stray_calls(run: SceneRun) -> None:
    """A call that was in flight is stored even if its episode has gone."""
    tagged = Attempt.objects.filter(ledger=run.ledger_id).exclude(step="").annotate(tag=Left("step", TAG_CHARACTERS))
    blank(tagged.exclude(tag__in=run.episodes.values("tag")))


def erase_after_a_shift(instance: Ledger, update_fields: Collection[str] | None, **_: Any) -> None:
    """For a call that halted the run as it landed, and so never reached its episode's steps."""
    if instance.study_id and "shifts" in (update_fields or ()) and not instance.shifts:
        for run in SceneRun.objects.filter(ledger=instance):
            erase_stray_calls(run)


def erase_those_who_left(study: Study, **_: Any) -> None:
    """Returning a submission keeps the assignment, and an archive must not carry that person's chat."""
    for run in SceneRun.objects.filter(study=study):
        run.episodes.filter(assignment__participant__respondent__has_left=True).delete()
        erase_stray_calls(run)
