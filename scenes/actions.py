"""What a person does to a run, from the command, the console or the API."""

from django.db import transaction

from annotation.errors import BystanderError
from annotation.management.base import ACTOR
from runs.costs.budget_settings import Allowance, allow
from runs.engine.claims import lock
from runs.engine.halting import halt, lift_halt, log_act
from runs.models import Halt
from runs.setup.allowed_servers import check_if_restored
from runs.tasks import enqueue
from scenes.models import SceneRun
from scenes.setup.starting import mend


def run_numbered(number: int) -> SceneRun:
    if run := SceneRun.objects.filter(pk=number).first():
        return run
    raise BystanderError(f"There is no run {number}. See: bystander scenes list")


def pause_run(run: SceneRun, *, actor: str) -> None:
    if run.halt or not (run.owed().exists() or (run.is_seat and run.roles)):
        raise BystanderError(f"{run} is not running, so there is nothing to pause.")
    if halt(run, Halt.PAUSED, f"It was paused by {actor}."):
        log_act(run, actor, "paused a run")


def resume_run(run: SceneRun, *, budget: float | None = None, timeout: float | None = None, actor: str = ACTOR) -> None:
    """It also tries its broken episodes again."""
    with transaction.atomic():
        locked = lock(run)
        check_if_restored(locked.stop_reason, run.called_models, is_restored=locked.is_restored)
        mend(run)
        if not (run.owed().exists() or run.is_seat):
            raise BystanderError(f"{run} is finished, so there is nothing to resume.")
        allowance = Allowance(budget=budget, timeout=timeout)
        allow(locked.ledger, allowance, run.called_models)
        lift_halt(run)
        log_act(run, actor, "resumed a run", allowance.note)
    enqueue(run)
