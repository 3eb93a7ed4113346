"""The worker's side of `annotation.jobs.running`."""

import logging
from contextlib import suppress
from threading import Thread
from typing import Any

from celery import shared_task, signals
from django.db import DatabaseError, connection

from annotation.jobs import running
from annotation.jobs.heartbeat import worker_leaving
from annotation.privacy.leftovers import clear_leftovers, flush_database_log, flush_due_file

ROUND_SECONDS = 15

logger = logging.getLogger(__name__)


@shared_task(name=running.TASK_NAME)  # type: ignore[untyped-decorator]
def work_on_job(job_id: str) -> None:
    running.work_on(job_id)


def watch_for_lost_jobs() -> None:
    """Finds the jobs whose message was lost or whose worker died."""
    with suppress(DatabaseError, OSError):  # `doctor` tells of what stays
        clear_leftovers()  # the worker before this one may have been killed
    while not worker_leaving.is_set():
        try:
            for job_id in running.unended_jobs().order_by("created_at").values_list("pk", flat=True):
                running.enqueue(job_id)
            running.clear_old_jobs()
            if flush_due_file().exists():
                flush_database_log()
        except (DatabaseError, OSError) as error:
            logger.warning("Could not look for waiting jobs: %s", error)
        finally:
            connection.close()
        worker_leaving.wait(ROUND_SECONDS)


def on_worker_ready(**_: Any) -> None:
    Thread(target=watch_for_lost_jobs, daemon=True).start()


signals.worker_ready.connect(on_worker_ready)
