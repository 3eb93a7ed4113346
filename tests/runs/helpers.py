import subprocess
import sys
from contextlib import contextmanager
from threading import Event

from bystander.processes import WORKER_COMMAND
from runs.models import Run, Sample
from runs.waiting import work

ONE_CALL = ("--limit", "1", "--samples", "1")
ANSWER = {"reaction": "gossip", "wrong": "2"}


def outcomes(model=Sample):
    return list(model.objects.order_by("pk").values_list("outcome", flat=True))


def finish_runs():
    """Do here what a worker would do."""
    for run in Run.objects.order_by("pk"):
        work(run, Event())


@contextmanager
def worker(install):
    """A real Celery worker, with no web server beside it."""
    with subprocess.Popen([sys.executable, "-m", *WORKER_COMMAND], cwd=install.folder, env=install.env) as process:
        try:
            yield process
        finally:
            process.kill()
