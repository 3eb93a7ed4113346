"""The console's and the API's reports, which a worker builds. They hold figures, and nobody's words."""

from collections.abc import Sequence
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Count, Sum

from annotation.jobs.running import Result, Work, job_kind
from scenes.actions import run_numbered
from scenes.models import SceneRun
from scenes.report.records import reported_episodes

BODY_FILE, BUNDLE_FILE = "body.html", "scenes-report.zip"


@job_kind("Building the report")
def build_report(work: Work, *, runs: list[int]) -> Result:
    # Imported here, so that web workers never load NumPy.
    from scenes.report.building import SceneReport

    report, folder = SceneReport(list(map(run_numbered, runs))), work.folder / "report"
    report.write(folder)
    (work.folder / BODY_FILE).write_text(report.document.body, encoding="utf-8")
    with ZipFile(work.folder / BUNDLE_FILE, "w", ZIP_DEFLATED) as bundle:
        for path in sorted(folder.rglob("*.*")):
            bundle.write(path, path.relative_to(folder))
    return Result("The report is built.", file=BUNDLE_FILE)


def state_of(runs: Sequence[SceneRun]) -> str:
    """Text that changes when an episode ends, or a person's standing does."""
    states = (
        (
            run.pk,
            run.created_at,
            list(reported_episodes(run).values_list("state").annotate(Count("pk"), Sum("pk")).order_by("state")),
        )
        for run in runs
    )
    return repr(list(states))
