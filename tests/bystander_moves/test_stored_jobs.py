"""Jobs that release d614497 left waiting, with its names and arguments, are done when its message arrives."""

import io

import pytest
from celery import current_app
from django.urls import reverse

from annotation.jobs.running import fill_folder
from annotation.models import Job, Role
from tests.runs.helpers import ANSWER, rate

RATINGS = b"respondent,kind,item,question,value\nann,human,1m,wrong,4\n"


def do_stored_job(study, user, kind, arguments, **files):
    job = Job.objects.create(
        kind=kind, key=kind, title="Stored", arguments=arguments, study=study, user=user, role=Role.OWNER
    )
    fill_folder(job.folder, files)
    current_app.loader.import_default_modules()
    current_app.tasks["annotation.work_on_job"].apply([str(job.pk)], throw=True)
    job.refresh_from_db()
    assert (job.state, job.error) == (Job.State.FINISHED, "")
    return job


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("annotation.data_jobs.export_job", {"table": "ratings", "format": "xlsx"}),
        ("annotation.data_jobs.archive_job", {}),
        ("annotation.data_jobs.package_job", {"licence": "CC-BY-4.0", "with_text": False}),
        ("analysis.builds.build_report", {"baseline": "", "pool_cohorts": False, "others": []}),
    ],
)
def test_a_stored_job_writes_its_files(study, admin_user, kind, arguments):
    rate(study, "1m", ANSWER, ANSWER)

    job = do_stored_job(study, admin_user, kind, arguments)

    assert [path for path in job.folder.iterdir() if path.stat().st_size]


def test_a_stored_preview_is_found_by_its_page_and_imported(study, admin_user, admin_client):
    upload = {"names": ["ratings.csv"], "options": {}}
    files = {"ratings.csv": io.BytesIO(RATINGS)}

    preview = do_stored_job(study, admin_user, "annotation.data_jobs.preview_job", upload, **files)
    assert admin_client.get(reverse("import-preview", args=[study.slug, preview.pk])).status_code == 200

    do_stored_job(study, admin_user, "annotation.data_jobs.import_job", upload | {"source": str(preview.pk)})
    assert study.respondents.get().responses.get().answers == {"wrong": "4"}
