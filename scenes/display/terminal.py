"""What the command says of a scenes run: how it stands, and how it ended."""

from runs.workloads.progress import FAILED
from runs.workloads.terminal import stop_notice
from scenes.display.progress import SceneProgress


def status_line(progress: SceneProgress) -> str:
    run = progress.run
    state = "has failed" if progress.status == FAILED else f"is {progress.state}"
    return f"Run {run.pk}, {run} on seed {run.seed}, {state}: {progress.summary}."


def grave_trouble(progress: SceneProgress) -> str:
    """Why a command that waited for the run must fail, if it must."""
    run = progress.run
    if progress.state != "finished":
        return stop_notice(run, f"scenes resume {run.pk}")
    trouble = progress.trouble
    if trouble and progress.counts["broken"]:
        return f"{trouble}\nTo try them again: bystander scenes resume {run.pk}"
    return trouble
