"""Seeing workloads through from the command line."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from time import sleep

from django.db import connection

from annotation.workers import is_worker_alive
from runs.control import halt
from runs.models import Halt, Workload
from runs.shift import Shift
from runs.tasks import ring

POLL_SECONDS = 0.25


def wait_for(workloads: Sequence[Workload], show: Callable[[], object] = lambda: None) -> None:
    """Queues them, and returns when each is finished or halted. While no worker is alive, this process does the work.

    Ctrl-C pauses them in every worker, so that the spending stops too.
    """
    leaving = Event()
    shifts: dict[Workload, Future[None]] = {}
    with ThreadPoolExecutor(max(1, len(workloads))) as pool:
        try:
            for workload in workloads:
                ring(workload)
            while unfinished := [workload for workload in workloads if workload.current_state() == "unfinished"]:
                show()
                for workload in [] if is_worker_alive() else unfinished:
                    if workload not in shifts or shifts[workload].done():
                        shifts[workload] = pool.submit(work, workload, leaving)
                if busy := [shift for shift in shifts.values() if not shift.done()]:
                    wait(busy, POLL_SECONDS)
                sleep(POLL_SECONDS / 5 if busy else POLL_SECONDS)
        except KeyboardInterrupt:
            for workload in workloads:
                if workload.owed().exists():
                    halt(workload, Halt.PAUSED, "It was interrupted from the command line.")
            raise
        finally:
            leaving.set()
    for shift in shifts.values():
        shift.result()
    show()


def work(workload: Workload, leaving: Event) -> None:
    """A shift on a thread of its own, with its own copy of the workload."""
    try:
        Shift(type(workload)._default_manager.get(pk=workload.pk), leaving).work()
    finally:
        connection.close()
