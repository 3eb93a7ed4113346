import io
import os
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.urls import reverse
from django.utils import timezone

from annotation.errors import BystanderError
from annotation.jobs import running
from annotation.jobs.heartbeat import HEARTBEAT_KEY
from annotation.jobs.running import Result, job_kind, start_job
from annotation.models import Job, Role
from tests.support.console import client_of, finish_jobs, member
from tests.support.studies import HOSTILE

HTMX = {"HX-Request": "true"}
calls = []


@job_kind("Shouting", role=Role.REVIEWER)
def shout(work, *, ending=""):
    calls.append(work.actor)
    running.work_on(work.job.pk)  # a second message for the same job arrives meanwhile
    (work.folder / "loud.txt").write_text((work.folder / "in").read_text().upper() + ending)
    return Result("Shouted.", file="loud.txt")


@job_kind("Paying", is_repeatable=False)
def pay(work, *, fault=""):
    calls.append(work.actor)
    if fault:
        raise {"known": BystanderError(HOSTILE), "unknown": KeyError("secret")}[fault]
    return Result(link="/console/")


@pytest.fixture(autouse=True)
def no_calls_yet():
    calls.clear()


def start_shouting(study, **options):
    return start_job(shout, study=study, files={"in": io.BytesIO(b"hello")}, **options)


def test_a_job_runs_once_however_often_it_is_rung_and_gives_its_file(study):
    user = member(study, Role.REVIEWER, "rae")
    job = start_shouting(study, user=user, arguments={"ending": "!"})

    running.work_on(job.pk)
    running.work_on(job.pk)

    assert calls == ["rae"]
    assert "Shouted." in client_of(user).get(job.get_absolute_url()).text
    assert client_of(user).get(reverse("job-file", args=[job.pk])).getvalue() == b"HELLO!"
    assert client_of(member(study, Role.VIEWER)).get(reverse("job-file", args=[job.pk])).status_code == 403


def test_the_queue_is_rung_only_after_the_commit(study, settings, django_capture_on_commit_callbacks):
    before = set((settings.DATA_DIR / "queue").glob("*.msg"))
    with django_capture_on_commit_callbacks(execute=True):
        start_shouting(study)
        assert set((settings.DATA_DIR / "queue").glob("*.msg")) == before

    assert len(set((settings.DATA_DIR / "queue").glob("*.msg")) - before) == 1


def test_a_key_gives_the_same_job_within_a_study(study, make_study):
    first = start_shouting(study, key="a")

    assert start_shouting(study, key="a") == first
    assert first not in (start_shouting(study, key="b"), start_shouting(make_study(slug="other"), key="a"))


@pytest.mark.parametrize(("fault", "shown"), [("known", "&lt;script&gt;"), ("unknown", "did not expect")])
def test_a_failure_is_shown_and_can_be_tried_again(study, admin_client, fault, shown):
    job = start_job(pay, study=study, arguments={"fault": fault})
    finish_jobs()

    page = admin_client.get(job.get_absolute_url()).text
    assert shown in page
    assert "secret" not in page
    admin_client.post(reverse("job-again", args=[job.pk]))
    finish_jobs()
    assert len(calls) == 2


def test_a_dead_workers_job_is_repeated_only_if_that_is_safe_and_not_for_ever(study):
    safe, unsafe, deadly = start_shouting(study), start_job(pay, study=study), start_shouting(study)
    Job.objects.update(state=Job.State.RUNNING, starts=1)
    Job.objects.filter(pk=deadly.pk).update(starts=running.MOST_STARTS)

    finish_jobs()

    errors = dict(Job.objects.values_list("pk", "error"))
    assert errors == {safe.pk: "", unsafe.pk: running.INTERRUPTED, deadly.pk: running.KILLS_WORKERS}
    assert len(calls) == 1


def test_the_page_shows_progress_says_when_no_worker_is_there_and_moves_on(study, admin_client):
    job = start_job(pay, study=study)
    progress = reverse("job-progress", args=[job.pk])
    assert "No worker is alive" in admin_client.get(job.get_absolute_url()).text

    cache.set(HEARTBEAT_KEY, True)
    Job.objects.update(state=Job.State.RUNNING)
    running.Work(job).report(1, 4, "Counting")
    fragment = admin_client.get(progress, headers=HTMX).text
    assert ("25%" in fragment, "Counting" in fragment, "No worker" in fragment) == (True, True, False)

    finish_jobs()
    assert admin_client.get(progress, headers=HTMX)["HX-Refresh"] == "true"
    assert admin_client.get(job.get_absolute_url())["Location"] == "/console/"


def test_a_job_without_a_study_is_its_starters_alone(study):
    mine, theirs = member(study, Role.OWNER, "a"), member(study, Role.OWNER, "b")
    url = start_job(pay, user=mine).get_absolute_url()

    assert [client_of(user).get(url).status_code for user in (mine, theirs)] == [200, 403]


def test_old_jobs_and_stray_folders_are_cleared(study):
    old, recent, stray = (start_shouting(study) for _ in range(3))
    finish_jobs()
    Job.objects.filter(pk=old.pk).update(ended_at=timezone.now() - timedelta(hours=25))
    Job.objects.filter(pk=stray.pk).delete()
    os.utime(stray.folder, (0, 0))

    running.clear_old_jobs()

    assert [job.folder.exists() for job in (old, recent, stray)] == [False, True, False]
    assert list(Job.objects.all()) == [recent]
