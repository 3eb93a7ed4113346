from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted, quote
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.models import Respondent, Study
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, MOST_AUDIT_ITEMS
from annotation.studies.lifecycle import find_study
from runs import actions
from runs.display.browsing import answers_side_by_side, prompt_in
from runs.display.progress import progress_by_run, progress_of, trouble_with
from runs.display.terminal import say_queued, watch_runs
from runs.models import Attempt, Run
from runs.replies.advice_audit import audit_advice
from runs.replies.reparsing import reparse_run
from runs.workloads.options.flags import add_resume_flags, given_resume_flags

ACTIONS = {
    "list": "each run's state, outcomes, rate and spend",
    "watch": "follow a run as --wait does, so that Ctrl-C pauses it",
    "pause": "make no further call until it is resumed",
    "resume": "go on with a paused or stopped run",
    "cancel": "keep what is answered, and drop the rest",
    "retry": "ask again for the samples that got no reply",
    "reparse": "read the stored replies again, with no call",
    "show": "an item's prompts and replies, beside people's answers",
    "audit": "make a study in which people check an advice run's judge",
}


class Command(BystanderCommand):
    help = "List, watch, pause, resume, cancel, retry or inspect a study's model runs."

    def add_arguments(self, parser: CommandParser) -> None:
        choices = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        parsers = {name: choices.add_parser(name, help=purpose) for name, purpose in ACTIONS.items()}
        for name, own in parsers.items():
            own.add_argument("slug")
            if name != "list":
                own.add_argument("label", help="the run's label")
            if name in ("resume", "retry"):
                own.add_argument("--wait", action="store_true", help="then watch it")
                add_resume_flags(own)
        parsers["show"].add_argument("item", help="the item's id")
        add = parsers["audit"].add_argument
        add("--as", dest="new_slug", default="", metavar="SLUG", help="the new study's slug")
        add("--items", type=number_between(1, MOST_AUDIT_ITEMS), default=DEFAULT_AUDIT_ITEMS, metavar="N")
        add("--seed", type=int, default=0)

    def handle(self, *, action: str, slug: str, **options: Any) -> None:
        study, say = find_study(slug), self.stdout.write
        if action == "list":
            self.list_runs(study)
            return
        run = actions.run_named(study, options["label"])
        match action:
            case "watch":
                watch_runs([run], say)
            case "pause" | "cancel":
                halt_run = actions.pause_run if action == "pause" else actions.cancel_run
                halt_run(run, actor=ACTOR)
                now = progress_of(run)
                say(f"{run} is {now.state}. Calls in flight will land or be given up: {now.summary}.")
            case "resume":
                actions.resume_run(run, actor=ACTOR, **given_resume_flags(options))
            case "retry":
                count = actions.retry_failures(run, actor=ACTOR, **given_resume_flags(options))
                say(f"{counted(count, 'failed sample')} will be asked for again.")
            case "reparse":
                changed = reparse_run(run, actor=ACTOR)
                say(f"{counted(changed, 'sample')} changed, and no call was made: {progress_of(run).summary}.")
            case "show":
                self.show_item(run, options["item"])
            case "audit":
                audit = audit_advice(
                    run, actor=ACTOR, slug=options["new_slug"], size=options["items"], seed=options["seed"]
                )
                say(f"Made the study {audit.slug}, with {counted(audit.items.count(), 'item')}.")
                say(f"Open it to raters with: bystander study open {audit.slug}")
        if options.get("wait"):
            watch_runs([run], say)
        elif action in ("resume", "retry"):
            say_queued(run, say)

    def list_runs(self, study: Study) -> None:
        runs = progress_by_run(study)
        for progress in runs:
            self.stdout.write(f"{progress.run} ({progress.status}): {progress.summary}; {progress.vitals}.")
            stop_reason = "" if progress.state == "finished" else progress.run.stop_reason
            reason = progress.fault or stop_reason
            if reason:
                self.stdout.write(f"  {reason}")
            if progress.run.respondent.standing == Respondent.Standing.EXCLUDED:
                self.stdout.write("  It is excluded, so it is in no report.")
        if not runs:
            self.stdout.write(f"No run yet. Start one with: bystander run {study.slug} --model PROVIDER:NAME")
        trouble = trouble_with(runs)
        if trouble:
            self.stdout.write(trouble)

    def show_item(self, run: Run, key: str) -> None:
        item = run.study.items.filter(key=key).first()
        if item is None:
            raise BystanderError(f"The study has no item {quote(key)}.")
        lines, last_prompt = [], None
        for attempt in Attempt.objects.filter(sample__run=run, sample__item=item).order_by("sample", "pk"):
            prompt = prompt_in(attempt.request)
            if prompt != last_prompt:  # an item's samples mostly ask the same
                lines += ["=== Prompt", *(f"[{role}]\n{text}\n" for role, text in prompt)]
                last_prompt = prompt
            step = f" ({attempt.step})" if attempt.step else ""
            lines += [*filter(None, [f"--- {attempt}{step}", attempt.error, attempt.reply]), ""]
        lines.append("=== Answers")
        for row in answers_side_by_side(run, item):
            lines += [row.question, f"  model:  {row.model}", f"  people: {row.people}"]
        self.stdout.write(escape_unprintable("\n".join(lines)))


def escape_unprintable(text: str) -> str:
    """Spells out the escape codes that a reply may hold, which a terminal would obey."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)
