"""Following runs in a terminal."""

import shlex
import time
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bars

from annotation.errors import BystanderError
from annotation.jobs.heartbeat import is_worker_alive
from runs.display.progress import Progress, long_wait, progress_of
from runs.engine.waiting import wait_for
from runs.models import Attempt, Halt, Outcome, Run, Workload

Say = Callable[[str], object]

REMINDER_SECONDS = 30


class WaitReminder:
    """Tells a pipe or a log file, which gets no progress bar, that calls have waited long."""

    def __init__(self, workloads: Sequence[Workload], console: Console) -> None:
        self._workloads, self._console = workloads, console
        self._looked_at = time.monotonic()

    def remind_if_due(self) -> None:
        if self._console.is_terminal or time.monotonic() - self._looked_at < REMINDER_SECONDS:
            return
        self._looked_at = time.monotonic()
        for workload in self._workloads:
            workload.ledger.refresh_from_db()
            if wait := long_wait(workload.ledger):
                self._console.out(f"{workload}: {wait}.")


def say_queued(run: Run, say: Say) -> None:
    if is_worker_alive():
        say(f"{run} is queued: {progress_of(run).summary}.")
    else:
        say(f"{run} is queued, but no worker is alive. Start one with 'bystander up', or add --wait.")


def see_through(runs: Sequence[Run], say: Say) -> None:
    """Raises, once all have ended, if any was halted or answered nothing."""
    name, vitals = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[vitals]}"))
    with Bars(name, BarColumn(20), MofNCompleteColumn(), vitals, console=Console(stderr=True), transient=True) as bars:
        tasks = {run: bars.add_task(str(run), vitals="") for run in runs}

        reminder = WaitReminder(runs, bars.console)

        def show() -> None:
            reminder.remind_if_due()
            for run in runs if bars.console.is_terminal else ():
                now = progress_of(run)
                bars.update(tasks[run], completed=now.done, total=now.total, vitals=now.vitals)

        wait_for(runs, show, bars.console.out)
    troubles = {run: trouble for run in runs if (trouble := say_ending(progress_of(run), say))}
    if troubles:
        raise BystanderError("\n".join(f"{run}: {text}" if len(runs) > 1 else text for run, text in troubles.items()))


def say_ending(progress: Progress, say: Say) -> str:
    """Returns what went wrong, if it is grave."""
    run = progress.run
    say(f"{run}: {progress.summary}; {progress.spending}.")
    for note in run.ledger.notes:
        say(note)
    if progress.state != "finished":
        return stop_notice(run, shlex.join(["runs", "resume", run.study.slug, str(run)]))
    if progress.fault:
        return progress.fault
    unanswered = Attempt.objects.filter(ledger=run.ledger).exclude(sample__outcome=Outcome.ANSWERED)
    if progress.answered < progress.total and (last := unanswered.exclude(error="").order_by("pk").last()):
        say(f"The last problem: {last.error}")
    if progress.failed:
        say(f"To ask again for the failed: bystander {shlex.join(['runs', 'retry', run.study.slug, str(run)])}")
    return ""


def stop_notice(workload: Workload, resuming: str) -> str:
    """With --fresh, the same command would pay for everything again."""
    other_way = "" if workload.halt == Halt.CANCELLED else f" So does: bystander {resuming}"
    return (
        f"The run stopped. {workload.stop_reason}\nThe command that started it resumes it, without --fresh.{other_way}"
    )
