"""Discards the copies of a study's data that the server keeps outside its tables, once some of that data is deleted."""

import shutil
from functools import partial
from pathlib import Path

from django.db import transaction

from annotation.archives import read_archive
from annotation.errors import BystanderError
from annotation.models import Job, Study
from annotation.privacy.leftovers import clear_leftovers, flush_database_log


def discard_copies(study: Study, *, with_uploads: bool = False) -> None:
    """Discards exports, archives, reports and what killed work left. Call it in the transaction that deletes.

    A copy that is being made is made again. Uploads and their previews go only if asked, since someone may be about
    to import them.
    """
    study.jobs.filter(state=Job.State.RUNNING).update(state=Job.State.WAITING)  # see `jobs.running.work_on`
    jobs = list(study.jobs.all())
    if with_uploads:
        jobs += jobs_that_would_make(study)
    for job in jobs:
        if with_uploads or (job.has_ended and job.makes_copy):
            transaction.on_commit(partial(empty_folder, job.folder, is_in_use=not job.has_ended))
            if job.has_ended:
                job.delete()
    transaction.on_commit(clear_leftovers, robust=True)
    transaction.on_commit(flush_database_log, robust=True)


def jobs_that_would_make(study: Study) -> list[Job]:
    """The jobs whose upload is an archive or a release of this study. They belong to no study until they succeed."""
    jobs = []
    for job in Job.objects.filter(study=None):
        if job.arguments.get("slug") == study.slug or any(is_archive_of(study, path) for path in job.uploads):
            jobs.append(job)
    return jobs


def is_archive_of(study: Study, path: Path) -> bool:
    try:
        return read_archive(path).manifest.slug == study.slug
    except (BystanderError, OSError):
        return False


def empty_folder(folder: Path, *, is_in_use: bool) -> None:
    if not is_in_use:
        shutil.rmtree(folder, ignore_errors=True)
        return
    for path in folder.glob("[!.]*"):  # its lock stays, or a second worker could start the job
        if path.is_file():
            path.unlink(missing_ok=True)
