"""A person's words are also in the prompts and replies of their episode's calls. Those go when the episode does."""

from typing import Any

from django.db.models import QuerySet, Value
from django.db.models.functions import Left, Replace

from annotation.models import Study
from runs.engine.claims import lock
from runs.models import Attempt, Ledger
from runs.models.calls import BLANKS, ERASED_ERROR
from scenes.models import TAG_CHARACTERS, Episode, SceneRun


def blank_attempts(attempts: QuerySet[Attempt]) -> None:
    """Erases the words of calls. What they cost stays, since it was spent."""
    # A server's error may quote its request, and a run's reason for stopping may quote that error.
    errors = attempts.exclude(error="").exclude(reply="").values_list("ledger", "error").distinct()
    for ledger_id, error in errors:
        without = Replace("stop_reason", Value(error), Value(ERASED_ERROR))
        SceneRun.objects.filter(ledger=ledger_id).update(stop_reason=without)
    attempts.update(**BLANKS)


def erase_calls_of_episode(instance: Episode, **_: Any) -> None:
    if instance.assignment_id:
        lock(instance.run)  # so that no work loop is storing a turn of it
        blank_attempts(instance.attempts())


def erase_stray_calls(run: SceneRun) -> None:
    """Erases the calls that are stored with their words, though their episode has gone."""
    tagged = Attempt.objects.filter(ledger=run.ledger_id).exclude(step="").annotate(tag=Left("step", TAG_CHARACTERS))
    blank_attempts(tagged.exclude(tag__in=run.episodes.values("tag")))


def erase_after_work(ledger: Ledger) -> None:
    """Erases any stray calls that a seat still holds, once no call of it is in flight."""
    if ledger.study_id:
        for run in SceneRun.objects.filter(ledger=ledger):
            erase_stray_calls(run)


def erase_those_who_left(study: Study) -> None:
    """Deletes the chats of people who have left. A return keeps its assignment, so nothing else would."""
    for run in SceneRun.objects.filter(study=study):
        run.episodes.filter(assignment__participant__respondent__has_left=True).delete()
        erase_stray_calls(run)
