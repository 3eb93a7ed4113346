"""The queue is a doorbell: a message says only which run to look at, so losing or repeating one changes nothing."""

from typing import Any

from celery import shared_task, signals
from django.db.models import Exists, OuterRef, QuerySet
from kombu.exceptions import OperationalError

from annotation.errors import BystanderError
from annotation.workers import worker_leaving
from runs.models import Run, Sample
from runs.shift import Shift

LOOK_AGAIN_SECONDS = 10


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


def on_worker_ready(**_: Any) -> None:
    for run in unfinished_runs():
        ring(run)


signals.worker_ready.connect(on_worker_ready)
