"""A run that comes out of an archive makes no call until someone here resumes it."""

from typing import Any

from annotation.archives import ADJUSTMENTS
from runs.models import Halt
from runs.policy import RESTORED


def hold_run(row: dict[str, Any]) -> None:
    if row["halt"] != Halt.CANCELLED:
        row.update(halt=Halt.PAUSED, stop_reason=RESTORED)


def forget_shifts(row: dict[str, Any]) -> None:
    row["shifts"] = {}


def forget_claim(row: dict[str, Any]) -> None:
    row.update(claimed_by="", claimed_until=None)


ADJUSTMENTS.update({"runs.run": hold_run, "runs.ledger": forget_shifts, "runs.sample": forget_claim})
