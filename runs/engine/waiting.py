"""Seeing workloads through from the command line."""

import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from time import sleep

from django.db import connection

from annotation.errors import Warn, counted, ignore_warning
from annotation.jobs.heartbeat import is_worker_alive
from annotation.management.base import ACTOR
from runs.engine.halting import halt, log_act
from runs.engine.interruptions import interruptions_noted
from runs.engine.work_loop import WorkLoop
from runs.models import Halt, Ledger, Workload
from runs.tasks import enqueue

POLL_SECONDS = 0.25


def wait_for(
    workloads: Sequence[Workload], show: Callable[[], object] = lambda: None, warn: Warn = ignore_warning
) -> None:
    """Queues them, and returns when each is finished or halted. While no worker is alive, this process does the work.

    Ctrl-C or SIGTERM pauses them in every worker, so that the spending stops too, and raises `KeyboardInterrupt` once
    this process's calls have landed. So does a closed terminal, unless workers do all the work.
    """
    leaving = Event()
    shifts: dict[Workload, Future[None]] = {}
    with interruptions_noted() as interruption, ThreadPoolExecutor(max(1, len(workloads))) as pool:
        try:
            for workload in workloads:
                enqueue(workload)
            while not interruption.first and (unfinished := unfinished_among(workloads)):
                show()
                for workload in [] if is_worker_alive() else unfinished:
                    if workload not in shifts or shifts[workload].done():
                        shifts[workload] = pool.submit(work, workload, leaving, interruption.insisted)
                if busy := [shift for shift in shifts.values() if not shift.done()]:
                    wait(busy, POLL_SECONDS)
                sleep(POLL_SECONDS / 5 if busy else POLL_SECONDS)
        except KeyboardInterrupt:
            interruption.hear(signal.SIGINT, None)
        finally:
            leaving.set()
            if interruption.first and (shifts or interruption.first != signal.SIGHUP):
                pause(workloads)
        tell_of_calls_in_flight([workload for workload, shift in shifts.items() if not shift.done()], warn)
    for shift in shifts.values():
        shift.result()
    if interruption.first:
        raise KeyboardInterrupt
    show()


def unfinished_among(workloads: Sequence[Workload]) -> list[Workload]:
    return [workload for workload in workloads if workload.current_state() == "unfinished"]


def pause(workloads: Sequence[Workload]) -> None:
    for workload in unfinished_among(workloads):
        if halt(workload, Halt.PAUSED, "It was interrupted from the command line."):
            log_act(workload, ACTOR, "paused a run")


def tell_of_calls_in_flight(workloads: Sequence[Workload], warn: Warn) -> None:
    ledgers = Ledger.objects.filter(pk__in=[workload.ledger_id for workload in workloads])
    if calls := sum(ledger.calls_in_flight for ledger in ledgers):
        with suppress(OSError):  # the terminal may have closed
            warn(f"Waiting for {counted(calls, 'call')} to land. Ctrl-C now gives them up.")


def work(workload: Workload, leaving: Event, giving_up: Event | None = None) -> None:
    """A shift on a thread of its own, with its own copy of the workload."""
    try:
        WorkLoop(type(workload)._default_manager.get(pk=workload.pk), leaving, giving_up).work()
    finally:
        connection.close()
