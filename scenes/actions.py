"""What a person does to a scenes run, from the command, the console or the API."""

from typing import Any

from annotation.errors import BystanderError
from annotation.management.base import ACTOR
from runs.costs.budget_settings import Allowance
from runs.workloads import controls
from scenes.models import SceneRun
from scenes.setup.starting import reopen_broken_episodes


def run_numbered(number: int) -> SceneRun:
    run = SceneRun.objects.filter(pk=number).first()
    if run is None:
        raise BystanderError(f"There is no run {number}. See: bystander scenes list")
    return run


def pause_run(run: SceneRun, *, actor: str) -> None:
    is_seat_with_models = run.is_seat and run.roles  # it makes calls whenever someone sits down
    if run.halt or not (run.owed().exists() or is_seat_with_models):
        raise BystanderError(f"{run} is not running, so there is nothing to pause.")
    controls.pause(run, actor=actor)


def resume_run(run: SceneRun, *, actor: str = ACTOR, **limits: Any) -> None:
    """Goes on with a run, and tries its broken episodes again. `limits` are those of `ResumeOptions`."""
    with controls.resuming(run, run.called_models, Allowance(**limits), actor=actor):
        reopen_broken_episodes(run)
        if not (run.owed().exists() or run.is_seat):
            raise BystanderError(f"{run} is finished, so there is nothing to resume.")
