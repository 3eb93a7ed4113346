"""A person's words are also in the prompts and replies of their episode's calls. Those go when the episode does."""

from typing import Any

from django.db.models import QuerySet, Value
from django.db.models.functions import Left, Replace

from annotation.models import Study
from runs.engine.claims import lock
from runs.models import Attempt, Ledger
from runs.models.calls import BLANKS, ERASED_ERROR
from scenes.models import TAG_CHARACTERS, Episode, SceneRun


def blank(attempts: QuerySet[Attempt]) -> None:
    """What the calls cost stays, since it was spent. A server's error may quote its request, and a run's stop that."""
    for ledger_id, error in attempts.exclude(error="").exclude(reply="").values_list("ledger", "error").distinct():
        without = Replace("stop_reason", Value(error), Value(ERASED_ERROR))
        SceneRun.objects.filter(ledger=ledger_id).update(stop_reason=without)
    attempts.update(**BLANKS)


def erase_calls_of_episode(instance: Episode, **_: Any) -> None:
    if instance.assignment_id:
        lock(instance.run)  # so that no shift is storing a turn of it
        blank(instance.attempts())


def erase_stray_calls(run: SceneRun) -> None:
    """Those that are stored with their words, though their episode has gone."""
    tagged = Attempt.objects.filter(ledger=run.ledger_id).exclude(step="").annotate(tag=Left("step", TAG_CHARACTERS))
    blank(tagged.exclude(tag__in=run.episodes.values("tag")))


def erase_after_work(ledger: Ledger) -> None:
    """Erases any stray calls that a seat still holds, once no call of it is in flight."""
    if ledger.study_id:
        for run in SceneRun.objects.filter(ledger=ledger):
            erase_stray_calls(run)


def erase_those_who_left(study: Study) -> None:
    """Returning a submission keeps the assignment, and an archive must not carry that person's chat."""
    for run in SceneRun.objects.filter(study=study):
        run.episodes.filter(assignment__participant__respondent__has_left=True).delete()
        erase_stray_calls(run)
