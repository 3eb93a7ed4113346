"""The queue is a doorbell: a message says only which run to look at, so losing or repeating one changes nothing."""

from contextlib import suppress
from threading import Event, Thread
from typing import Any

from celery import shared_task, signals
from django.core.cache import cache
from django.db.models import Exists, OuterRef, QuerySet
from kombu.exceptions import OperationalError
from redis import RedisError

from annotation.errors import BystanderError
from runs.models import Run, Sample
from runs.shift import Shift

HEARTBEAT_KEY, HEARTBEAT_SECONDS = "worker-heartbeat", 3
LOOK_AGAIN_SECONDS = 10

worker_leaving = Event()


def unfinished_runs() -> QuerySet[Run]:
    return Run.objects.filter(Exists(Sample.objects.filter(run=OuterRef("pk"), outcome="")), stop_reason="")


@shared_task(name="runs.work_on_run")  # type: ignore[untyped-decorator]
def work_on_run(run_id: int) -> None:
    unfinished = unfinished_runs().filter(pk=run_id)
    if run := unfinished.first():
        Shift(run, worker_leaving).work()
    if unfinished.exists() and not worker_leaving.is_set():  # someone else holds the rest, and may die holding it
        work_on_run.apply_async([run_id], countdown=LOOK_AGAIN_SECONDS)


def ring(run: Run) -> None:
    try:
        work_on_run.delay(run.pk)
    except OperationalError as error:
        raise BystanderError(f"The queue is unreachable: {error} The run is saved; start it again later.") from None


def is_worker_alive() -> bool:
    try:
        return bool(cache.get(HEARTBEAT_KEY))
    except RedisError:
        return False


def beat() -> None:
    while not worker_leaving.is_set():
        with suppress(RedisError, OSError):
            cache.set(HEARTBEAT_KEY, True, timeout=3 * HEARTBEAT_SECONDS)
        worker_leaving.wait(HEARTBEAT_SECONDS)


def on_worker_ready(**_: Any) -> None:
    Thread(target=beat, daemon=True).start()
    for run in unfinished_runs():
        ring(run)


def on_worker_leaving(**_: Any) -> None:
    worker_leaving.set()
    with suppress(RedisError):
        cache.delete(HEARTBEAT_KEY)


signals.worker_ready.connect(on_worker_ready)
signals.worker_shutting_down.connect(on_worker_leaving)
