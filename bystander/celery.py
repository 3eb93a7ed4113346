import threading
from typing import Any

from celery import Celery, signals

from bystander.logs import log_thread_failure
from bystander.processes import leave_with_parent

app = Celery("bystander")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def on_worker_init(**_: Any) -> None:
    threading.excepthook = log_thread_failure
    leave_with_parent()


signals.worker_init.connect(on_worker_init)
