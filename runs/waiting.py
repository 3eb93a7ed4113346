"""Seeing a run through from the command line."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from django.db import connection

from runs.models import Run
from runs.progress import Progress, progress_of
from runs.shift import Shift
from runs.tasks import is_worker_alive

POLL_SECONDS = 0.25


def wait_for(run: Run, show: Callable[[Progress], None]) -> Progress:
    """Returns when the run is finished or stopped. While no worker is alive, this process does the work."""
    leaving = Event()
    shift: Future[None] | None = None
    with ThreadPoolExecutor(1) as pool:
        try:
            while (progress := progress_of(run)).state == "unfinished":
                show(progress)
                if (shift is None or shift.done()) and not is_worker_alive():
                    shift = pool.submit(work, run.pk, leaving)
                time.sleep(POLL_SECONDS)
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
