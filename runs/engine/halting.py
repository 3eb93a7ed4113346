"""Halting any workload, and lifting the halt. A call in flight lands or is given up, and is stored either way."""

from django.db.models import Max

from annotation.models import AuditEntry
from runs.models import Halt, Ledger, Outcome, Workload

LEAST_PATIENCE_SECONDS = 20.0


def halt(workload: Workload, kind: Halt, reason: str) -> bool:
    """Stops all further calls until the workload is resumed. Returns whether that changed anything.

    The first cause stands, unless this is a cancellation.
    """
    rows = type(workload)._default_manager.filter(pk=workload.pk)
    rows = rows.exclude(halt=kind) if kind == Halt.CANCELLED else rows.filter(halt="")
    return bool(rows.update(halt=kind, stop_reason=reason))


def lift_halt(workload: Workload) -> None:
    """Lets calls be made again. Check its servers first, and then call `tasks.enqueue` or let a worker find it."""
    type(workload)._default_manager.filter(pk=workload.pk).update(halt="", stop_reason="", is_restored=False)
    workload.halt, workload.stop_reason, workload.is_restored = "", "", False


def patience_for(ledger: Ledger) -> float:
    """The seconds after which a halted workload gives a call up. Until then, a paid reply may still come."""
    slowest = ledger.attempts.exclude(outcome=Outcome.FAILED).aggregate(seconds=Max("seconds"))["seconds"]
    return max(LEAST_PATIENCE_SECONDS, 2 * (slowest or 0))


def log_act(workload: Workload, actor: str, action: str, detail: str = "") -> None:
    """Records what was done to a workload in its study's log, if it has a study."""
    study_id = workload.ledger.study_id
    if study_id:
        AuditEntry.objects.create(study_id=study_id, actor=actor, action=action, detail=f"{workload}{detail}")
