import subprocess
import sys
from contextlib import contextmanager
from threading import Event

from annotation.models import Respondent, Response
from bystander.server.processes import WORKER_COMMAND
from runs.engine.waiting import work
from runs.models import Run, Sample

ONE_CALL = ("--limit", "1", "--samples", "1")
ANSWER = {"reaction": "gossip", "wrong": "2"}


def outcomes(model=Sample):
    return list(model.objects.order_by("pk").values_list("outcome", flat=True))


def rate(study, item_key, *sheets, standing="included"):
    for answers in sheets:
        label = f"rater-{study.respondents.count()}"
        rater = Respondent.objects.create(study=study, label=label, kind="human", standing=standing)
        Response.objects.create(respondent=rater, item=study.items.get(key=item_key), answers=answers)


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
