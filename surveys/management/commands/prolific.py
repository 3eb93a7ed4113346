from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.models import Study
from annotation.studies.lifecycle import find_study
from surveys.models import BonusBatch
from surveys.prolific.demographics import import_demographics
from surveys.prolific.drafts import plan_draft
from surveys.prolific.listings import link_listing, unlink_listing
from surveys.prolific.paying.amounts import money, read_pence
from surveys.prolific.paying.approvals import plan_approval, plan_return_request
from surveys.prolific.paying.bonuses import bonus_lines, find_batch, plan_bonus, plan_settling, warnings_about_list
from surveys.prolific.plans import ActionPlan, NothingToDoError
from surveys.prolific.reconciling import reconcile
from surveys.prolific.recruiting import plan_publishing, plan_top_up
from surveys.prolific.screening import why_paused
from surveys.prolific.webhooks import subscribe
from surveys.recruitment.payments import concerns
from surveys.views.console.prolific_forms import MOST_PLACES

# Each takes the options that its keyword arguments name.
PLANNERS: dict[str, Callable[..., ActionPlan]] = {
    "draft": plan_draft,
    "publish": plan_publishing,
    "top-up": plan_top_up,
    "approve": plan_approval,
    "request-return": plan_return_request,
    "bonus": plan_bonus,
    "settle": plan_settling,
}


def sum_of_money(text: str) -> int:
    try:
        return read_pence(text)
    except BystanderError as error:
        raise ArgumentTypeError(str(error)) from None


class Command(BystanderCommand):
    help = "Recruit and pay through Prolific."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)

        def verb(name: str, description: str) -> ArgumentParser:
            own: ArgumentParser = verbs.add_parser(name, help=description, description=description, allow_abbrev=False)
            own.add_argument("slug")
            if name in PLANNERS:
                own.add_argument("--yes", action="store_true", help="show what will be done, and do it without asking")
            return own

        draft = verb("draft", "make an unpublished study on Prolific")
        draft.add_argument("--places", type=number_between(1, MOST_PLACES), help="default: as many as fill the study")
        draft.add_argument("--language", default="", help="the language in which raters start")
        verb("link", "adopt a study that you made on Prolific").add_argument("prolific_id")
        verb("unlink", "forget a study on Prolific").add_argument("prolific_id")
        publish = verb("publish", "pay for the draft's places, and start recruiting")
        verb("reconcile", "read the submissions, and show where they differ from our records")
        top_up = verb("top-up", "add places for excluded raters, up to the spending cap")
        approve = verb("approve", "pay everyone who did the work, or those named")
        approve.add_argument("labels", nargs="*", metavar="RESPONDENT")
        ask = verb("request-return", "ask raters to return their submissions")
        ask.add_argument("labels", nargs="+", metavar="RESPONDENT")
        ask.add_argument("--reason", required=True, help="the raters read this")
        bonus = verb("bonus", "pay a bonus to everyone who finished, or those named")
        bonus.add_argument("labels", nargs="*", metavar="RESPONDENT")
        bonus.add_argument("--name", required=True, help="nobody gets two bonuses of one name")
        bonus.add_argument("--amount", type=sum_of_money, required=True, help="in pounds or dollars, such as 0.50")
        verb("bonuses", "show every bonus, or the lines to paste for one").add_argument("number", type=int, nargs="?")
        settle = verb("settle", "record what became of a bonus that is unclear or was pasted")
        settle.add_argument("number", type=int)
        verdict = settle.add_mutually_exclusive_group(required=True)
        verdict.add_argument("--paid", dest="was_paid", action="store_true")
        verdict.add_argument("--not-paid", dest="was_paid", action="store_false")
        demographics = verb("demographics", "import Prolific's demographic export")
        demographics.add_argument("file", type=Path, nargs="?", help="default: fetch it through the API")
        self.add_encoding_argument(demographics)
        webhook = verbs.add_parser("webhook", help="have Prolific report returns at once")
        webhook.add_argument("workspace", help="the id in the workspace's address on Prolific")
        webhook.add_argument("--again", action="store_true", help="subscribe again, if Prolific disabled it")
        for own in (draft, publish, top_up):
            own.add_argument("--cohort", default="", help="needed if the study has cohorts")
        for own in (publish, top_up, bonus):
            own.add_argument("--cap", type=sum_of_money, help="on the study's whole spending, fees included")

    def handle(self, *, verb: str, **options: Any) -> None:
        if verb == "webhook":
            self.stdout.write(subscribe(options["workspace"], again=options["again"]))
            return
        study = find_study(options["slug"])
        if verb in PLANNERS:
            self.plan_and_ask(PLANNERS[verb], study, options)
        elif verb == "reconcile":
            self.reconcile(study)
        elif verb == "bonuses":
            self.show_bonuses(study, options["number"])
        elif verb == "demographics":
            self.stdout.write(import_demographics(study, options["file"], actor=ACTOR))
        else:
            change = link_listing if verb == "link" else unlink_listing
            self.stdout.write(change(study, options["prolific_id"], actor=ACTOR))

    def plan_and_ask(self, planner: Callable[..., ActionPlan], study: Study, options: dict[str, Any]) -> None:
        arguments = {name: options[name] for name in signature(planner).parameters if name != "study"}
        try:
            plan = planner(study, **arguments)
            self.show(plan)
            if not options["yes"] and not agrees():
                raise BystanderError("Nothing was done. Answer y, or give --yes.")
            self.stdout.write(plan.carry_out(ACTOR))
        except NothingToDoError as done:
            self.stdout.write(str(done))

    def show(self, plan: ActionPlan) -> None:
        self.stdout.write(plan.title)
        facts = dict(plan.facts)
        if plan.total:
            facts[plan.total_label] = plan.total
        for name, value in facts.items():
            self.stdout.write(f"  {name}: {value}")
        for warning in plan.warnings:
            self.stdout.write(f"Note: {warning}")

    def reconcile(self, study: Study) -> None:
        result = reconcile(study)
        self.stdout.write(str(result))
        for listing in result.listings:
            self.stdout.write(f"{listing}: {listing.status.lower()}, {listing.places:,} places ({listing.prolific_id})")
            if listing.status == "PAUSED":
                self.stdout.write(why_paused(listing, result.submissions[listing]))
        for label, concern in concerns(study).items():
            self.stdout.write(f"Check {label}: {concern}")
        for stray in result.strays:
            when = f"{stray.started_at:%d %b %H:%M %Z}" if stray.started_at else "an unknown time"
            self.stdout.write(f"Review on Prolific: a submission started at {when} matches nobody here.")

    def show_bonuses(self, study: Study, number: int | None) -> None:
        if number is not None:
            batch = find_batch(study, number)
            self.stdout.write("\n".join(bonus_lines(batch, actor=ACTOR)))
            for doubt in warnings_about_list(batch):
                self.warn(doubt)
            return
        for batch in study.bonus_batches.all():
            state = BonusBatch.State(batch.state).label.lower()
            self.stdout.write(f"{batch.pk}\t{batch.name}\t{batch.people}\t{money(study, batch.total)}\t{state}")


def agrees() -> bool:
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
