"""Halting any workload, and lifting the halt. Calls in flight always land and are stored."""

from runs.models import Halt, Workload


def halt(workload: Workload, kind: Halt, reason: str) -> bool:
    """No further call is made until it is resumed. The first cause stands, unless this is a cancellation."""
    rows = type(workload)._default_manager.filter(pk=workload.pk)
    rows = rows.exclude(halt=kind) if kind == Halt.CANCELLED else rows.filter(halt="")
    return bool(rows.update(halt=kind, stop_reason=reason))


def lift_halt(workload: Workload) -> None:
    """Follow it with `tasks.ring`, or leave the workload for a worker's next look round."""
    type(workload)._default_manager.filter(pk=workload.pk).update(halt="", stop_reason="")
    workload.halt = workload.stop_reason = ""
