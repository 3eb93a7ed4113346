from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation import limits
from annotation.errors import BystanderError
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.models import Study
from annotation.studies.lifecycle import find_study
from runs.actions import start_runs
from runs.costs.estimates import estimate
from runs.costs.prices import check_shared_price, dollars
from runs.display.progress import progress_of
from runs.display.terminal import say_queued, see_through
from runs.engine.work_loop import MAX_CONCURRENCY
from runs.providers import PROVIDERS
from runs.providers.base import DEFAULT_TIMEOUT
from runs.setup.matrix import read_matrix
from runs.setup.options import PROMPT_FILES, RunOptions, read_options, read_prompt_file
from runs.setup.starting import DEFAULT_SAMPLES, Plan
from runs.setup.temperature_conditions import check_conditions
from runs.tasks import enqueue


class Command(BystanderCommand):
    help = "Put a study's items to a model. The same command again resumes the run."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--model", metavar="PROVIDER:NAME", help=f"the providers are {', '.join(PROVIDERS)}")
        add("--matrix", metavar="FILE", help="many runs, from a file or a bundled matrix; other flags apply to each")
        add = parser.add_argument
        add("--only", action="append", metavar="NAME", help="only the matrix's runs with this label, group or tag")
        add("--dry-run", action="store_true", help="print a prompt, the number of calls and an estimate")
        add("--wait", action="store_true", help="show progress, and do the work here if no worker is alive")

        add = parser.add_argument_group("the model").add_argument
        add("--base-url", metavar="URL", help="a server that speaks the provider's protocol")
        add("--api-key-env", metavar="NAME", help="the environment variable that holds that server's key")
        add("--temperature", metavar="T", help="from 0 to 2 (default: 1)")
        add("--reasoning", metavar="LEVEL", help="such as none, low or high; anthropic and google also take tokens")
        add("--max-tokens", metavar="N", help="the longest reply, reasoning included")

        add = parser.add_argument_group("the prompt").add_argument
        add("--system-prompt", type=Path, metavar="FILE")
        add("--template", type=Path, metavar="FILE", help="what goes before the questions, with {text} for the item")
        add("--persona", metavar="TEXT", help="added to the system prompt")
        add("--language", metavar="CODE", help="one of the study's languages (default: its first)")
        add("--questions", metavar="KEYS", help="only these questions, with commas between")
        add("--shuffle-options", action="store_true", help="a new order of options for each sample")
        add("--completion", action="store_true", help="for a base model: one plain completion per question")
        add("--schema-in-prompt", action="store_true", help="for a server that mishandles JSON Schema")
        add("--advice", metavar="KEYS", help="ask for free advice, which a judge maps onto these questions")
        add("--judge", metavar="PROVIDER:NAME")
        add("--judge-base-url", metavar="URL")
        add("--judge-api-key-env", metavar="NAME")

        add = parser.add_argument_group("the run").add_argument
        samples = number_between(1, limits.SAMPLES_PER_ITEM)
        add("--samples", type=samples, metavar="K", help=f"per item (default: {DEFAULT_SAMPLES})")
        add("--limit", type=number_between(1, limits.ITEMS), metavar="N", help="only the first N items")
        add("--rated-only", action="store_true", help="only the items that included people have rated")
        add("--label", metavar="TEXT", help="the run's name in results (default: the model)")
        add("--group", metavar="NAME", help="such as hosted or open; the report pools a group's models")
        add("--fresh", action="store_true", help="make a new run, though one with these settings exists")

        add = parser.add_argument_group("money and limits").add_argument
        add("--budget", metavar="DOLLARS", help="the most that the whole run may cost")
        add("--price", metavar="IN,OUT", help="US dollars per million input and output tokens")
        add("--judge-price", metavar="IN,OUT")
        add("--concurrency", type=number_between(1, MAX_CONCURRENCY), metavar="C", help="calls in flight at once")
        add("--requests-per-minute", "--rpm", metavar="N")
        add("--tokens-per-minute", "--tpm", metavar="N")
        add("--timeout", metavar="SECONDS", help=f"the longest that one call may take (default: {DEFAULT_TIMEOUT})")

    def handle(self, *, slug: str, matrix: str | None, only: list[str] | None, **options: Any) -> None:
        study = find_study(slug)
        given = {name: options[name] for name in RunOptions.model_fields}
        given = {name: value for name, value in given.items() if value is not None and value is not False}
        given |= {name: read_prompt_file(given[name]) for name in PROMPT_FILES if name in given}
        if matrix is None and only:
            raise BystanderError("--only chooses among the runs of a --matrix.")
        if matrix is not None:
            read_options({"model": "", **given})  # a faulty flag is not the file's fault
        plans = [read_options(given).plan()] if matrix is None else read_matrix(matrix, study, given, only or ())
        if "price" in given:
            check_shared_price("--price", [plan.model for plan in plans])
        if options["dry_run"]:
            self.rehearse(study, plans)
        else:
            self.start(study, plans, wait=options["wait"])

    def rehearse(self, study: Study, plans: list[Plan]) -> None:
        check_conditions(study, plans)
        estimates = [estimate(study, plan) for plan in plans]
        self.stdout.write(f"The first prompt of {estimates[0].name}:\n\n{estimates[0].prompt}\n\n")
        for one in estimates:
            self.stdout.write(f"{one.name}. {one.summary}")
        if len(estimates) > 1:
            calls, cost = sum(one.calls for one in estimates), sum(one.cost or 0 for one in estimates)
            self.stdout.write(f"In all: {calls:,} calls, and about {dollars(cost)} for the runs that have a price.")
        self.stdout.write("This was a dry run: no call was made, and nothing was stored.")

    def start(self, study: Study, plans: list[Plan], *, wait: bool) -> None:
        unfinished = []
        for run in start_runs(study, plans, actor=ACTOR, warn=self.warn):
            if (progress := progress_of(run)).owed:
                unfinished.append(run)
            else:
                self.stdout.write(f"{run} is already finished, so no call was made: {progress.summary}.")
        if wait and unfinished:
            see_through(unfinished, self.stdout.write)
            return
        for run in unfinished:
            enqueue(run)
            say_queued(run, self.stdout.write)
