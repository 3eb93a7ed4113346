"""Scenes' report in the report cache: the job that builds it, and what puts it out of date."""

from collections.abc import Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Count, Sum

from annotation.accounts.roles import Visitor
from annotation.jobs.report_cache import CachedReport, save_body
from annotation.jobs.running import Result, Work, job_kind
from scenes.actions import run_numbered
from scenes.models import SceneRun
from scenes.report.records import reported_episodes

BUNDLE_FILE = "scenes-report.zip"


@job_kind("Building the report")
def build_report(work: Work, *, runs: list[int]) -> Result:
    """Builds the report of some runs. It holds figures, and nobody's words."""
    # Imported here, so that web workers never load NumPy.
    from scenes.report.building import SceneReport

    report = SceneReport([run_numbered(number) for number in runs])
    folder = work.folder / "report"
    report.write(folder)
    save_body(work, report.document.body)
    with ZipFile(work.folder / BUNDLE_FILE, "w", ZIP_DEFLATED) as bundle:
        for path in sorted(folder.rglob("*.*")):
            bundle.write(path, path.relative_to(folder))
    return Result("The report is built.", file=BUNDLE_FILE)


class CachedSceneReport(CachedReport):
    """The report of some runs, kept for one reader: a job that has no study is seen only by whoever started it."""

    kind = build_report

    def __init__(self, runs: Sequence[SceneRun], reader: Visitor) -> None:
        self.runs = runs
        self.reader = reader

    def arguments(self) -> dict[str, Any]:
        return {"runs": [run.pk for run in self.runs]}

    def fingerprint(self) -> str:
        """Text that changes when an episode ends, or a person's standing does."""
        states = []
        for run in self.runs:
            totals = reported_episodes(run).values_list("state").annotate(Count("pk"), Sum("pk")).order_by("state")
            states.append((run.pk, run.created_at, list(totals)))
        return f"{self.reader.pk} {states!r}"
