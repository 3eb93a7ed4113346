"""Following any workload in a terminal."""

import time
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, ProgressColumn, TextColumn
from rich.progress import Progress as Bars

from runs.engine.waiting import wait_for
from runs.models import Halt, Workload
from runs.workloads.progress import AnyWorkload, WorkloadProgress, describe_wait

Say = Callable[[str], object]

REMINDER_SECONDS = 30


class WaitReminder:
    """Tells a pipe or a log file, which gets no progress bar, that calls have waited long."""

    def __init__(self, workloads: Sequence[Workload], console: Console) -> None:
        self._workloads, self._console = workloads, console
        self._looked_at = time.monotonic()

    def remind_if_due(self) -> None:
        if time.monotonic() - self._looked_at < REMINDER_SECONDS:
            return
        self._looked_at = time.monotonic()
        for workload in self._workloads:
            workload.ledger.refresh_from_db()
            wait = describe_wait(workload.ledger)
            if wait:
                self._console.out(f"{workload}: {wait}.")


def wait_with_bars(
    workloads: Sequence[AnyWorkload],
    progress_of: Callable[[AnyWorkload], WorkloadProgress[AnyWorkload]],
    *,
    shows_count: bool,
) -> None:
    """Shows a bar for each workload until all have ended."""
    columns: list[ProgressColumn] = [TextColumn("{task.description}", markup=False), BarColumn(20)]
    if shows_count:
        columns.append(MofNCompleteColumn())
    columns.append(TextColumn("{task.fields[caption]}", markup=False))
    with Bars(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks = {workload: bars.add_task(str(workload), caption="") for workload in workloads}
        reminder = WaitReminder(workloads, bars.console)

        def update_bars() -> None:
            for workload, task in tasks.items():
                progress = progress_of(workload)
                bars.update(task, completed=progress.done, total=progress.total, caption=progress.caption)

        wait_for(workloads, update_bars if bars.console.is_terminal else reminder.remind_if_due, bars.console.out)


def stop_notice(workload: Workload, resuming: str) -> str:
    """Says why it stopped and how to go on. With --fresh, the same command would pay for everything again."""
    other_way = "" if workload.halt == Halt.CANCELLED else f" So does: bystander {resuming}"
    return (
        f"The run stopped. {workload.stop_reason}\nThe command that started it resumes it, without --fresh.{other_way}"
    )
