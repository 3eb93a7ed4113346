from typing import Any

from django.core.management import CommandParser
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from annotation import limits
from annotation.commands import BystanderCommand, number_between
from annotation.errors import BystanderError
from annotation.studies import find_study
from annotation.workers import is_worker_alive
from runs.models import Attempt, Run
from runs.progress import progress_of
from runs.providers import model_settings
from runs.shift import MAX_CONCURRENCY
from runs.starting import DEFAULT_SAMPLES, prepare_run
from runs.tasks import ring
from runs.waiting import wait_for


class Command(BystanderCommand):
    help = "Put a study's items to a model. The same command again resumes the run."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--model", required=True, metavar="PROVIDER:NAME", help="openai:NAME or local:NAME")
        add("--base-url", default="", metavar="URL", help="a server that speaks OpenAI's chat completions")
        add("--api-key-env", default="", metavar="NAME", help="the environment variable that holds that server's key")
        samples = number_between(1, limits.SAMPLES_PER_ITEM)
        add("--samples", type=samples, default=DEFAULT_SAMPLES, metavar="K", help="per item (default: %(default)s)")
        add("--limit", type=number_between(1, limits.ITEMS), metavar="N", help="only the first N items")
        add("--concurrency", type=number_between(1, MAX_CONCURRENCY), metavar="C", help="calls in flight at once")
        add("--label", default="", metavar="TEXT", help="the run's name in results (default: the model)")
        add("--wait", action="store_true", help="show progress, and do the work here if no worker is alive")

    def handle(self, *, slug: str, model: str, base_url: str, api_key_env: str, wait: bool, **options: Any) -> None:
        run = prepare_run(
            find_study(slug),
            model_settings(model, base_url, api_key_env),
            **{name: options[name] for name in ("samples", "limit", "concurrency", "label")},
        )
        if not (progress := progress_of(run)).owed:
            self.stdout.write(f"{run} is already finished, so no call was made: {progress.summary}.")
            return
        if wait:
            self.see_through(run)
            return
        ring(run)
        if is_worker_alive():
            self.stdout.write(f"{run} is queued: {progress.summary}.")
        else:
            self.stdout.write(f"{run} is queued, but no worker is alive. Start one with 'bystander up', or add --wait.")

    def see_through(self, run: Run) -> None:
        columns = (BarColumn(), MofNCompleteColumn(), "samples", TimeRemainingColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("")
            progress = wait_for(run, lambda now: bar.update(task, completed=now.done, total=now.total))
        self.stdout.write(f"{run}: {progress.summary}.")
        if progress.state == "stopped":
            raise BystanderError(f"The run stopped. {run.stop_reason}\nThe same command resumes it.")
        if progress.answered < progress.total:
            unanswered = Attempt.objects.filter(sample__run=run).exclude(sample__outcome="answered")
            problem = f"The last problem: {unanswered.latest('pk').error}"
            if not progress.answered:
                raise BystanderError(f"No sample was answered. {problem}")
            self.stdout.write(problem)
