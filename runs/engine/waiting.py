"""Waits at the command line for workloads to finish, and does their work if no worker is alive."""

import signal
from collections.abc import Callable, Iterable, Sequence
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
    own_loops: dict[Workload, Future[None]] = {}
    with interruptions_noted() as interruption, ThreadPoolExecutor(max(1, len(workloads))) as pool:
        try:
            for workload in workloads:
                enqueue(workload)
            while not interruption.first:
                unfinished = unfinished_among(workloads)
                if not unfinished:
                    break
                show()
                if not is_worker_alive():
                    for workload in unfinished:
                        if workload not in own_loops or own_loops[workload].done():
                            own_loops[workload] = pool.submit(work, workload, leaving, interruption.insisted)
                wait_a_moment(own_loops.values())
        except KeyboardInterrupt:
            interruption.hear(signal.SIGINT, None)
        finally:
            leaving.set()
            if interruption.first and (own_loops or interruption.first != signal.SIGHUP):
                pause(workloads)
        still_at_work = [workload for workload, loop in own_loops.items() if not loop.done()]
        tell_of_calls_in_flight(still_at_work, warn)
    for loop in own_loops.values():
        loop.result()  # raises what went wrong in it
    if interruption.first:
        raise KeyboardInterrupt
    show()


def wait_a_moment(loops: Iterable[Future[None]]) -> None:
    busy = [loop for loop in loops if not loop.done()]
    if busy:
        wait(busy, POLL_SECONDS)
    sleep(POLL_SECONDS / 5 if busy else POLL_SECONDS)


def unfinished_among(workloads: Sequence[Workload]) -> list[Workload]:
    return [workload for workload in workloads if workload.current_state() == "unfinished"]


def pause(workloads: Sequence[Workload]) -> None:
    for workload in unfinished_among(workloads):
        if halt(workload, Halt.PAUSED, "It was interrupted from the command line."):
            log_act(workload, ACTOR, "paused a run")


def tell_of_calls_in_flight(workloads: Sequence[Workload], warn: Warn) -> None:
    ledgers = Ledger.objects.filter(pk__in=[workload.ledger_id for workload in workloads])
    calls = sum(ledger.calls_in_flight for ledger in ledgers)
    if calls:
        with suppress(OSError):  # the terminal may have closed
            warn(f"Waiting for {counted(calls, 'call')} to land. Ctrl-C now gives them up.")


def work(workload: Workload, leaving: Event, giving_up: Event | None = None) -> None:
    """Runs a work loop on this thread, with its own copy of the workload and its own connection."""
    try:
        WorkLoop(type(workload)._default_manager.get(pk=workload.pk), leaving, giving_up).work()
    finally:
        connection.close()
