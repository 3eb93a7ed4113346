"""What a person does to a run, from the command, the console or the API. Each act is logged."""

from collections.abc import Sequence

from django.db import transaction

from annotation.errors import BystanderError, Warn, counted, ignore_warning, quote, suggest
from annotation.models import Study
from runs.costs.budget_settings import Allowance, allow, prices_for
from runs.engine.claims import lock
from runs.engine.halting import halt, lift_halt, log_act
from runs.models import Halt, Ledger, Outcome, Run
from runs.setup.allowed_servers import check_if_restored
from runs.setup.cautions import cautions_on_plan
from runs.setup.starting import Plan, find_run, prepare, restart_of
from runs.setup.temperature_conditions import check_conditions
from runs.tasks import enqueue


def run_named(study: Study, label: str) -> Run:
    if run := study.runs.filter(respondent__label=label).first():
        return run
    advice = suggest(label, study.runs.values_list("respondent__label", flat=True))
    raise BystanderError(f"The study has no run {quote(label)}.{advice or f' See: bystander runs list {study.slug}'}")


def start_runs(study: Study, plans: Sequence[Plan], *, actor: str, warn: Warn = ignore_warning) -> list[Run]:
    """Every plan is checked before any is stored. Follow it with `tasks.enqueue` or `waiting.wait_for`."""
    check_conditions(study, plans)
    restarts = {}
    for plan in plans:
        if resumed := find_run(study, plan, plan.asker_for(study)):
            restarts[resumed] = restart_of(resumed, study, plan)
        prices_for(resumed.ledger if resumed else Ledger(), plan.allowance, plan.design.models_with(plan.model))
    for caution in dict.fromkeys(caution for plan in plans for caution in cautions_on_plan(study, plan)):
        warn(caution)
    runs = [prepare(study, plan) for plan in plans]
    for run in runs:
        if run.owed().exists():
            log(run, actor, "started a run")
    for run, restart in restarts.items():
        if restart.called_off:
            dropped = counted(restart.called_off, "sample")
            log(run, actor, "narrowed a run", f", calling off {dropped}")
            warn(f"{run} was {restart.state}. This asks for less, which calls off {dropped} that it still owed.")
        if restart.is_excluded:
            warn(f"{run} is excluded, so it is in no report until someone includes it.")
    return runs


def pause_run(run: Run, *, actor: str) -> None:
    if (state := run.current_state()) != "unfinished":
        raise BystanderError(f"{run} is {state}, so there is nothing to pause.")
    halt(run, Halt.PAUSED, f"It was paused by {actor}.")
    log(run, actor, "paused a run")


def cancel_run(run: Run, *, actor: str) -> None:
    """What is answered stays, and the rest is no longer owed."""
    if (state := run.current_state()) in ("finished", Halt.CANCELLED):
        raise BystanderError(f"{run} is {state}, so there is nothing to cancel.")
    halt(run, Halt.CANCELLED, f"It was cancelled by {actor}.")
    run.refresh_from_db(fields=["halt", "stop_reason"])
    log(run, actor, "cancelled a run")


def resume_run(run: Run, *, actor: str, budget: float | None = None, timeout: float | None = None) -> None:
    with transaction.atomic():
        check_resumable(locked := lock(run))
        if not locked.owed().exists():
            raise BystanderError(f"{run} is finished, so there is nothing to resume.")
        go_on(run, locked.ledger, Allowance(budget=budget, timeout=timeout), actor, "resumed a run")
    enqueue(run)


def retry_failures(run: Run, *, actor: str, budget: float | None = None, timeout: float | None = None) -> int:
    """Only samples that got no reply. Asking again after a refusal or an unparsed reply would bias the answers."""
    with transaction.atomic():
        check_resumable(locked := lock(run))
        if not (count := run.samples.filter(outcome=Outcome.FAILED).update(outcome="", settled_at=None)):
            raise BystanderError(f"{run} has no failed sample.")
        go_on(run, locked.ledger, Allowance(budget=budget, timeout=timeout), actor, "retried a run's failures")
    enqueue(run)
    return count


def go_on(run: Run, ledger: Ledger, allowance: Allowance, actor: str, action: str) -> None:
    allow(ledger, allowance, run.design.models_with(run.model))
    lift_halt(run)
    log(run, actor, action, allowance.note)


def check_resumable(run: Run) -> None:
    check_if_restored(run.stop_reason, run.design.models_with(run.model), is_restored=run.is_restored)
    if run.halt == Halt.CANCELLED:
        raise BystanderError(
            f"{run} was cancelled. To ask for the rest after all, start it again with the same settings."
        )


def log(run: Run, actor: str, action: str, detail: str = "") -> None:
    log_act(run, actor, action, detail)
