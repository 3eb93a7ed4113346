"""The console's long work on runs."""

from typing import Any

from annotation.errors import counted
from annotation.jobs.running import Result, Work, job_kind
from annotation.message_rewording import for_console, labels_of
from runs.actions import start_runs
from runs.forms import RunForm
from runs.replies.reparsing import reparse_run
from runs.setup.options import read_options
from runs.tasks import enqueue


@job_kind("Setting up a run", is_repeatable=False)
def start_large_run(work: Work, *, options: dict[str, Any]) -> Result:
    warnings: list[str] = []
    [run] = start_runs(work.study, [read_options(options).plan()], actor=work.actor, warn=warnings.append)
    enqueue(run)
    return Result(link=run.get_absolute_url(), notice=for_console(" ".join(warnings), labels_of(RunForm)))


@job_kind("Parsing a run’s replies again")
def reparse(work: Work, *, run_id: int) -> Result:
    run = work.study.runs.get(pk=run_id)
    changed = reparse_run(run, actor=work.actor, report=work.report)
    return Result(
        f"{counted(changed, 'sample')} changed, and no call was made.", run.get_absolute_url(), "Back to the run"
    )
