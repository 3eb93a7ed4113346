"""A diff as a job, for the API."""

from typing import Any

from annotation.jobs.running import Result, Work, job_kind
from annotation.models import Role


@job_kind("Comparing two runs", role=Role.VIEWER)
def diff_job(work: Work, *, measure: str, questions: list[str], cohorts: list[str], **arguments: Any) -> Result:
    """`arguments` are those of `diff_runs`."""
    # Imported here, so that web workers never load NumPy.
    from analysis.planning.diff import diff_runs
    from analysis.planning.diff_data import as_data
    from analysis.planning.focus import Focus

    diff = diff_runs(work.study, focus=Focus(measure, tuple(questions), tuple(cohorts)), **arguments)
    return Result(message=f"The verdict is: {diff.verdict.text}.", data=as_data(diff))
