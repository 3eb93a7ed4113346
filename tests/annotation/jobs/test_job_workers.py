"""Jobs with a real web server, worker and Redis."""

import time

import httpx
import pytest

from annotation.jobs.running import Result, job_kind
from tests.runs.helpers import worker
from tests.support.install import ROOT, eventually
from tests.support.studies import write_study

pytestmark = pytest.mark.slow


@job_kind("Dozing")
def doze(work):
    """It never wakes from its first start."""
    while not work.job.starts:
        time.sleep(1)
    return Result("Awake.")


def test_a_killed_workers_job_is_finished_by_the_next(install):
    install.env["PYTHONPATH"] = str(ROOT)
    install.run("shell", "-c", f"from annotation.jobs import start_job; from {__name__} import doze; start_job(doze)")

    def job_is(*wanted):
        return lambda: install.sql("select state, starts from annotation_job") == [wanted]

    with worker(install):
        eventually(job_is("running", 1))
    with worker(install):
        eventually(job_is("finished", 2))


def test_a_job_that_was_asked_for_while_redis_was_down_says_so_and_starts_when_it_is_back(install, redis_server):
    install.env["REDIS_URL"] = redis_server.url
    install.run("study", "create", write_study(install.folder))
    install.up()
    headers = {"Authorization": f"Bearer {install.run('token', 'create', 'admin').strip()}"}

    with httpx.Client(base_url=f"{install.url}/api/v1/", headers=headers, timeout=120, trust_env=False) as api:
        redis_server.stop()
        job = api.post("studies/office/exports/", json={"table": "items"}).json()
        assert (job["state"], "queue cannot be reached" in job["message"]) == ("waiting", True)

        redis_server.start()
        assert "Al did thing 1." in api.get(eventually(lambda: api.get(job["url"]).json()["file_url"])).text
