from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted
from annotation.jobs.heartbeat import is_worker_alive
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.respondents.ratings import HUMAN
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, MOST_AUDIT_ITEMS
from runs.costs.prices import check_shared_price
from runs.tasks import enqueue
from runs.workloads.options.declaring import options_of
from runs.workloads.options.flags import (
    add_flag,
    add_flags,
    add_resume_flags,
    given_flags,
    given_resume_flags,
    read_flags,
)
from runs.workloads.terminal import wait_with_bars
from scenes import actions
from scenes.display.progress import progress_of, progress_of_each
from scenes.display.terminal import grave_trouble, status_line
from scenes.evaluation.judge_audit import audit_judge
from scenes.models import SceneRun
from scenes.scenarios.taxonomy_file import BUNDLED_TAXONOMY, read_taxonomy
from scenes.seat.creating import create_seat
from scenes.setup.estimates import estimate
from scenes.setup.options import SceneOptions, options_a_seat_lacks
from scenes.setup.starting import ScenePlan, start_runs

RUN_NUMBER = number_between(1, 2_000_000_000)


class Command(BystanderCommand):
    help = "Put models or people in group chats that follow a hidden norm."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)

        def verb(name: str, about: str) -> ArgumentParser:
            return verbs.add_parser(name, help=about, description=about, allow_abbrev=False)

        run = verb("run", "play episodes; the same command again resumes the run")
        add_flag(run, options_of(SceneOptions)["subject"], dest="subjects", action="append")
        add = run.add_argument
        add("--wait", action="store_true", help="show progress, and do the work here if no worker is alive")
        add("--out", type=Path, metavar="DIR", help="with --wait: where the report and the episodes go")
        add_option_flags(run, leave_out=["subject"])

        seat = verb("seat", "make a study in which people play the subject")
        seat.add_argument("slug")
        seat.add_argument("--study", type=Path, metavar="FILE", help="study keys, such as consent or recruitment")
        add_option_flags(seat, leave_out=options_a_seat_lacks())

        add = verb("report", "compare runs of the same scenarios").add_argument
        add("runs", type=RUN_NUMBER, nargs="+", metavar="RUN")
        add("--out", type=Path, required=True, metavar="DIR")

        add = verb("audit", "make a study in which people check a run's judge").add_argument
        add("run", type=RUN_NUMBER, metavar="RUN")
        add("--slug", default="", help="of the new study")
        add("--items", type=number_between(1, MOST_AUDIT_ITEMS), default=DEFAULT_AUDIT_ITEMS, metavar="N")
        add("--seed", type=int, default=0, metavar="S")

        verb("list", "show each run with its number")
        verb("pause", "make no more calls for a run").add_argument("run", type=RUN_NUMBER, metavar="RUN")
        resume = verb("resume", "go on with a run, and try its broken episodes again")
        resume.add_argument("run", type=RUN_NUMBER, metavar="RUN")
        add_resume_flags(resume)
        add = verb("taxonomy", "check a taxonomy, and count its scenarios").add_argument
        add("file", type=Path, nargs="?", default=BUNDLED_TAXONOMY, metavar="FILE")

    def handle(self, *, verb: str, **options: Any) -> None:
        getattr(self, f"handle_{verb}")(**options)

    def handle_run(self, *, subjects: list[str], wait: bool, out: Path | None, **options: Any) -> None:
        if options["label"] and len(subjects) > 1:
            raise BystanderError("--label names one subject, and there are several.")
        plans = plans_for(subjects, options)
        if options["subject_price"]:
            check_shared_price("--subject-price", [plan.roles["subject"] for plan in plans if "subject" in plan.roles])
        if options["dry_run"]:
            self.show_estimates(plans)
            return
        if out and not wait:
            raise BystanderError("--out needs --wait. Or write the report later with: bystander scenes report")
        if out:
            out.mkdir(parents=True, exist_ok=True)  # a bad folder must show before anything is spent
        runs = start_runs(plans)
        self.show_cautions(plans)
        if wait:
            self.watch(runs, out)
            return
        for run in runs:
            enqueue(run)
            self.stdout.write(status_line(progress_of(run)))
        if not is_worker_alive():
            self.stdout.write("No worker is alive. Start one with 'bystander up', or add --wait.")

    def show_cautions(self, plans: list[ScenePlan]) -> None:
        cautions = []
        for plan in plans:
            cautions += plan.cautions
        for caution in dict.fromkeys(cautions):
            self.warn(caution)

    def show_estimates(self, plans: list[ScenePlan]) -> None:
        estimates = [estimate(plan) for plan in plans]
        prompts = [one.prompt for one in estimates if one.prompt]
        if prompts:
            self.stdout.write(f"A prompt, with stand-ins for the messages:\n\n{prompts[0]}\n\n")
        for plan, one in zip(plans, estimates, strict=True):
            self.stdout.write(f"{plan.subject}. {one.summary}")
        self.stdout.write("This was a dry run: no call was made, and nothing was stored.")

    def watch(self, runs: list[SceneRun], out: Path | None) -> None:
        """Shows progress until all have ended, and writes any report. It then raises if any went wrong."""
        wait_with_bars(runs, progress_of, shows_count=False)
        endings = [progress_of(run) for run in runs]
        for progress in endings:
            self.stdout.write(status_line(progress))
            for note in progress.run.ledger.notes:
                self.stdout.write(note)
        if out and all(progress.state == "finished" for progress in endings):
            self.write_report(runs, out)
        troubles = []
        for progress in endings:
            trouble = grave_trouble(progress)
            if trouble:
                troubles.append(f"{progress.run}: {trouble}")
        if troubles:
            raise BystanderError("\n".join(troubles))

    def handle_seat(self, *, slug: str, study: Path | None, **options: Any) -> None:
        [plan] = plans_for([HUMAN], options)
        if options["dry_run"]:
            self.show_estimates([plan])
            return
        run = create_seat(plan, slug, actor=ACTOR, file=study)
        self.show_cautions([plan])
        self.stdout.write(f"Made the study {slug}, with {counted(plan.episodes, 'chat')}, as run {run.pk}.")
        self.stdout.write(f"Read its consent text, and then: bystander study open {slug}")

    def handle_report(self, *, runs: list[int], out: Path, **_: Any) -> None:
        self.write_report([actions.run_numbered(number) for number in dict.fromkeys(runs)], out)

    def write_report(self, runs: list[SceneRun], out: Path) -> None:
        from scenes.report.building import SceneReport  # which loads NumPy

        report = SceneReport(runs)
        report.write(out)
        report.write_episodes(out)
        self.stdout.write(f"Wrote {out / 'report.html'}, {out / 'results.csv'} and {out / 'episodes.jsonl'}")
        for source, caveat in report.caveats.items():
            self.stdout.write(f"{source}: {caveat}")

    def handle_audit(self, *, run: int, slug: str, items: int, seed: int, **_: Any) -> None:
        study = audit_judge(actions.run_numbered(run), actor=ACTOR, slug=slug, size=items, seed=seed)
        self.stdout.write(f"Made the study {study.slug}, with {counted(study.items.count(), 'judged turn')}.")
        self.stdout.write(f"Open it with: bystander study open {study.slug}")

    def handle_list(self, **_: Any) -> None:
        if not (runs := progress_of_each(SceneRun.objects.select_related("ledger").order_by("pk"))):
            self.stdout.write("There are no runs yet. Start one with: bystander scenes run")
        for progress in runs:
            self.stdout.write(status_line(progress))
            trouble = progress.trouble
            if trouble:
                self.stdout.write(f"  {trouble}")

    def handle_pause(self, *, run: int, **_: Any) -> None:
        found = actions.run_numbered(run)
        actions.pause_run(found, actor=ACTOR)
        self.stdout.write(status_line(progress_of(found)))

    def handle_resume(self, *, run: int, **options: Any) -> None:
        found = actions.run_numbered(run)
        actions.resume_run(found, actor=ACTOR, **given_resume_flags(options))
        self.stdout.write(status_line(progress_of(found)))

    def handle_taxonomy(self, *, file: Path, **_: Any) -> None:
        taxonomy = read_taxonomy(file)
        sizes = [
            counted(len(taxonomy.events), "event"),
            counted(len(taxonomy.norms), "norm"),
            counted(len(taxonomy.elicitors), "elicitor"),
            counted(len(taxonomy.sanctions), "sanction"),
        ]
        self.stdout.write(f"{file} has {', '.join(sizes)}, and {counted(taxonomy.tuple_count, 'valid tuple')}.")


def add_option_flags(parser: ArgumentParser, *, leave_out: list[str]) -> None:
    add_flags(parser, SceneOptions, leave_out=[*leave_out, "taxonomy"])
    # The command reads the taxonomy itself, so that a fault names its file.
    add_flag(parser, options_of(SceneOptions)["taxonomy"], dest="taxonomy_file", type=Path, default=BUNDLED_TAXONOMY)
    parser.add_argument("--dry-run", action="store_true", help="print a prompt, the number of calls and an estimate")


def plans_for(subjects: list[str], options: dict[str, Any]) -> list[ScenePlan]:
    given = given_flags(SceneOptions, options)
    taxonomy = read_taxonomy(options["taxonomy_file"])
    return [read_flags(SceneOptions, given | {"subject": one}).plan(taxonomy) for one in dict.fromkeys(subjects)]
