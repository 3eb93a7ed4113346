"""A workload that comes out of an archive makes no call until someone here resumes it."""

from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.apps.registry import Apps

from annotation.archives import ADJUSTMENTS
from runs.models import Claimable, Halt, Ledger, Workload
from runs.setup.allowed_servers import RESTORED


def hold_run(row: dict[str, Any]) -> None:
    row["is_restored"] = True
    if row["halt"] != Halt.CANCELLED:
        row.update(halt=Halt.PAUSED, stop_reason=RESTORED)


def forget_shifts(row: dict[str, Any]) -> None:
    row["shifts"] = {}


def forget_claim(row: dict[str, Any]) -> None:
    row.update(claimed_by="", claimed_until=None)


def adjustments_in(registry: Apps) -> dict[str, Callable[[dict[str, Any]], None]]:
    """How to adjust the restored rows of each table.

    Workers find every kind of workload by themselves, so none may depend on its app to hold it.
    """
    adjustment_by_base = {Workload: hold_run, Ledger: forget_shifts, Claimable: forget_claim}
    adjustments: dict[str, Callable[[dict[str, Any]], None]] = {}
    for model in registry.get_models():
        for base, adjust in adjustment_by_base.items():
            if issubclass(model, base):
                adjustments[model._meta.label_lower] = adjust
    return adjustments


ADJUSTMENTS.update(adjustments_in(apps))
