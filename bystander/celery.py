import signal
import threading
from typing import Any

from celery import Celery, signals

from bystander.server.logs import log_thread_failure
from bystander.server.processes import leave_with_parent

app = Celery("bystander")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()

is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN  # read before Celery sets its own handler


def on_worker_init(**_: Any) -> None:
    threading.excepthook = log_thread_failure
    leave_with_parent()


def on_worker_ready(**_: Any) -> None:
    """A closed terminal counts as SIGTERM. Left alone, it would kill the worker with paid calls in flight."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN if is_under_nohup else signal.getsignal(signal.SIGTERM))


signals.worker_init.connect(on_worker_init)
signals.worker_ready.connect(on_worker_ready)
