"""How workers come to work on a workload. A message only names one, so losing or repeating it changes nothing."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from threading import Lock, Thread
from typing import Any

from celery import current_app, shared_task, signals
from celery.concurrency.base import BasePool
from django.apps import apps
from django.db import connection, transaction
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError

from annotation.errors import BystanderError
from annotation.jobs.heartbeat import worker_leaving
from runs.engine.work_loop import WorkLoop
from runs.models import Workload

logger = logging.getLogger(__name__)

POLL_SECONDS = 3
MOST_WORK_LOOPS = 12  # of a worker's 16 threads, so that a matrix of runs leaves room for imports and reports

workloads_in_hand: set[tuple[str, int]] = set()  # the model label and key of each, in this process
workloads_in_hand_lock = Lock()


@shared_task(name="runs.work_on_run")  # type: ignore[untyped-decorator]
def work_on_run(pk: int, kind: str = "runs.Run") -> None:
    """Runs a work loop on a workload, unless this process already has one on it, or has too many."""
    with workloads_in_hand_lock:
        if not has_room_for(kind, pk):
            return
        workloads_in_hand.add((kind, pk))
    try:
        workload = apps.get_model(kind)._default_manager.filter(pk=pk, halt="").first()
        if workload:
            WorkLoop(workload, worker_leaving).work()
    finally:
        workloads_in_hand.remove((kind, pk))


def has_room_for(kind: str, pk: int) -> bool:
    return (kind, pk) not in workloads_in_hand and len(workloads_in_hand) < MOST_WORK_LOOPS


def enqueue(workload: Workload) -> None:
    """Asks a worker to work on it, once the transaction, if there is one, has been committed."""
    transaction.on_commit(partial(send_message, workload.pk, workload._meta.label))


def send_message(pk: int, kind: str) -> None:
    try:
        with current_app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            work_on_run.apply_async([pk, kind], connection=broker, retry=False)
    except (OperationalError, ChannelError, RedisError) as error:
        raise BystanderError(
            f"The queue is unreachable: {error} The run is saved, and starts when the queue and a worker are back."
        ) from None


def unfinished_workloads() -> Iterator[Workload]:
    for kind in apps.get_models():
        if issubclass(kind, Workload):
            yield from kind.unfinished()


def start_work_on(workload: Workload, pool: BasePool) -> None:
    if workload.ledger.live_shifts:
        # Not through the queue: the worker that is already on it could take every message, and drop it.
        pool.apply_async(join_work, [workload.pk, workload._meta.label], callback=lambda _: None)
    else:
        with suppress(BystanderError):  # Celery logs a lost queue itself
            enqueue(workload)


def join_work(pk: int, kind: str) -> None:
    try:
        work_on_run.apply([pk, kind])
    finally:
        connection.close()


def poll_for_work(pool: BasePool) -> None:
    """Starts on any unfinished work that this worker has no part in, so a lost message or worker needs no remedy."""
    while not worker_leaving.is_set():
        try:
            for workload in unfinished_workloads():
                if has_room_for(workload._meta.label, workload.pk):
                    start_work_on(workload, pool)
        except Exception as error:
            logger.warning("Could not look for unfinished runs: %s", error)
            connection.close()
        worker_leaving.wait(POLL_SECONDS)


def on_worker_ready(sender: Any, **_: Any) -> None:
    Thread(target=poll_for_work, args=[sender.pool], daemon=True).start()


signals.worker_ready.connect(on_worker_ready)
