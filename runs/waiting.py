"""Seeing a run through from the command line."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from django.db import connection

from annotation.workers import is_worker_alive
from runs.models import Run
from runs.progress import Progress, progress_of
from runs.shift import Shift
from runs.starting import stop_run
from runs.tasks import ring

POLL_SECONDS = 0.25


def wait_for(run: Run, show: Callable[[Progress], None]) -> Progress:
    """Queues the run, and returns when it is finished or stopped. While no worker is alive, this process does the work.

    Ctrl-C stops the run in every worker, so that the spending stops too.
    """
    leaving = Event()
    shift: Future[None] | None = None
    with ThreadPoolExecutor(1) as pool:
        try:
            ring(run)
            while (progress := progress_of(run)).state == "unfinished":
                show(progress)
                if (shift is None or shift.done()) and not is_worker_alive():
                    shift = pool.submit(work, run.pk, leaving)
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            stop_run(run, "It was interrupted from the command line.")
            raise
        finally:
            leaving.set()
    if shift:
        shift.result()
    show(progress := progress_of(run))
    return progress


def work(run_id: int, leaving: Event) -> None:
    try:
        Shift(Run.objects.get(pk=run_id), leaving).work()
    finally:
        connection.close()
