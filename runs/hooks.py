"""The hooks that take a ledger. `annotation/hooks.py` says how a hook works, and has all the others."""

from annotation.hooks import Hook
from runs.models import Ledger


@Hook
def work_stopped(ledger: Ledger) -> None:
    """Follows the end of the last work loop on a workload, under its lock and with no call out. Provided by scenes."""
