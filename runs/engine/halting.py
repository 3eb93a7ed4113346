"""Halting any workload, and lifting the halt. A call in flight lands or is given up, and is stored either way."""

from annotation.models import AuditEntry
from runs.models import Halt, Workload


def halt(workload: Workload, kind: Halt, reason: str) -> bool:
    """No further call is made until it is resumed. The first cause stands, unless this is a cancellation."""
    rows = type(workload)._default_manager.filter(pk=workload.pk)
    rows = rows.exclude(halt=kind) if kind == Halt.CANCELLED else rows.filter(halt="")
    return bool(rows.update(halt=kind, stop_reason=reason))


def lift_halt(workload: Workload) -> None:
    """Only once its servers are checked. Follow it with `tasks.enqueue`, or leave it for a worker's next look round."""
    type(workload)._default_manager.filter(pk=workload.pk).update(halt="", stop_reason="", is_restored=False)
    workload.halt, workload.stop_reason, workload.is_restored = "", "", False


def log_act(workload: Workload, actor: str, action: str, detail: str = "") -> None:
    """In its study's log, if it has a study."""
    if study_id := workload.ledger.study_id:
        AuditEntry.objects.create(study_id=study_id, actor=actor, action=action, detail=f"{workload}{detail}")
