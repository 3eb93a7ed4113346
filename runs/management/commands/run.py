from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Study
from annotation.studies.lifecycle import find_study
from runs.actions import start_runs
from runs.costs.estimates import estimate
from runs.costs.prices import check_shared_price, dollars
from runs.display.progress import progress_of
from runs.display.terminal import say_queued, watch_runs
from runs.setup.matrix import read_matrix
from runs.setup.options import RunOptions, read_options
from runs.setup.starting import RunPlan
from runs.setup.temperature_conditions import check_conditions
from runs.tasks import enqueue
from runs.workloads.options.declaring import options_of
from runs.workloads.options.flags import add_flag, add_flags, given_flags


class Command(BystanderCommand):
    help = "Put a study's items to a model. The same command again resumes the run."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        either = parser.add_mutually_exclusive_group(required=True)
        add_flag(either, options_of(RunOptions)["model"], required=False)
        either.add_argument(
            "--matrix", metavar="FILE", help="many runs, from a file or a bundled matrix; other flags apply to each"
        )
        add = parser.add_argument
        add("--only", action="append", metavar="NAME", help="only the matrix's runs with this label, group or tag")
        add("--dry-run", action="store_true", help="print a prompt, the number of calls and an estimate")
        add("--wait", action="store_true", help="show progress, and do the work here if no worker is alive")
        add_flags(parser, RunOptions, leave_out=["model"])

    def handle(self, *, slug: str, matrix: str | None, only: list[str] | None, **options: Any) -> None:
        study = find_study(slug)
        given = given_flags(RunOptions, options)
        if matrix is None and only:
            raise BystanderError("--only chooses among the runs of a --matrix.")
        if matrix is not None:
            read_options({"model": "", **given})  # a faulty flag is not the file's fault
            plans = read_matrix(matrix, study, given, only or ())
        else:
            plans = [read_options(given).plan()]
        if "price" in given:
            check_shared_price("--price", [plan.model for plan in plans])
        if options["dry_run"]:
            self.show_estimates(study, plans)
        else:
            self.start(study, plans, wait=options["wait"])

    def show_estimates(self, study: Study, plans: list[RunPlan]) -> None:
        check_conditions(study, plans)
        estimates = [estimate(study, plan) for plan in plans]
        self.stdout.write(f"The first prompt of {estimates[0].name}:\n\n{estimates[0].prompt}\n\n")
        for one in estimates:
            self.stdout.write(f"{one.name}. {one.summary}")
        if len(estimates) > 1:
            calls = sum(one.calls for one in estimates)
            cost = sum(one.cost or 0 for one in estimates)
            self.stdout.write(f"In all: {calls:,} calls, and about {dollars(cost)} for the runs that have a price.")
        self.stdout.write("This was a dry run: no call was made, and nothing was stored.")

    def start(self, study: Study, plans: list[RunPlan], *, wait: bool) -> None:
        unfinished = []
        for run in start_runs(study, plans, actor=ACTOR, warn=self.warn):
            progress = progress_of(run)
            if progress.owed:
                unfinished.append(run)
            else:
                self.stdout.write(f"{run} is already finished, so no call was made: {progress.summary}.")
        if wait and unfinished:
            watch_runs(unfinished, self.stdout.write)
            return
        for run in unfinished:
            enqueue(run)
            say_queued(run, self.stdout.write)
