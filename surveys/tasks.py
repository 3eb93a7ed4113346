"""Deletes identifiers on their date even in a study that nobody looks at, for as long as a worker is running."""

import logging
from threading import Thread
from typing import Any

from celery import signals
from django.db import DatabaseError, connection

from annotation.jobs.heartbeat import worker_leaving
from annotation.models import Study
from surveys.privacy.erasure import erase_due_identifiers

SWEEP_SECONDS = 3600

logger = logging.getLogger(__name__)


def sweep() -> None:
    while not worker_leaving.is_set():
        try:
            for study in Study.objects.all():
                erase_due_identifiers(study)
        except DatabaseError as error:
            logger.warning("Could not look for identifiers that are due for deletion: %s", error)
        finally:
            connection.close()
        worker_leaving.wait(SWEEP_SECONDS)


def on_worker_ready(**_: Any) -> None:
    Thread(target=sweep, daemon=True).start()


signals.worker_ready.connect(on_worker_ready)
