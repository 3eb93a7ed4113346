"""Pausing, cancelling and resuming any workload. Each act is logged. A kind's `actions.py` says when it is allowed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction

from runs.costs.budget_settings import Allowance, allow
from runs.engine.claims import lock
from runs.engine.halting import halt, lift_halt, log_act
from runs.models import Halt, Workload
from runs.providers.base import ModelSettings
from runs.setup.allowed_servers import check_if_restored
from runs.tasks import enqueue
from runs.workloads.progress import AnyWorkload


def pause(workload: Workload, *, actor: str) -> None:
    if halt(workload, Halt.PAUSED, f"It was paused by {actor}."):
        log_act(workload, actor, "paused a run")


def cancel(workload: Workload, *, actor: str) -> None:
    """Ends it for good. What is done stays, and the rest is no longer owed."""
    if halt(workload, Halt.CANCELLED, f"It was cancelled by {actor}."):
        log_act(workload, actor, "cancelled a run")
    workload.refresh_from_db(fields=["halt", "stop_reason"])


@contextmanager
def resuming(
    workload: AnyWorkload,
    models: Sequence[ModelSettings],
    limits: Allowance,
    *,
    actor: str,
    action: str = "resumed a run",
) -> Iterator[AnyWorkload]:
    """Resumes a workload with new limits, once the block has ended. `models` are all that it will call.

    The block gets the locked row. It may make more work owed, or raise so that nothing changes.
    """
    with transaction.atomic():
        locked = lock(workload)
        check_if_restored(locked.stop_reason, models, is_restored=locked.is_restored)
        yield locked
        allow(locked.ledger, limits, models)
        lift_halt(workload)
        log_act(workload, actor, action, limits.note)
    enqueue(workload)
