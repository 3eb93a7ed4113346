from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted, quote
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Item, Study
from annotation.studies.lifecycle import find_study
from surveys.adjudication.disputes import adjudication_queue
from surveys.adjudication.evidence import cases_of
from surveys.adjudication.rulings import find_item, in_brief, ruling_in_force, set_reference, undo_ruling


class Command(BystanderCommand):
    help = "List the items on which raters differ, set an item's reference, or undo that."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("item", nargs="?", help="its id; alone, it shows the raters' answers")
        action = parser.add_mutually_exclusive_group()
        action.add_argument(
            "--set",
            nargs=2,
            action="append",
            metavar=("VARIABLE", "VALUE"),
            help="once for each variable of a question",
        )
        action.add_argument("--undo", metavar="QUESTION", help="take back the last ruling on it")
        parser.add_argument("--reason", metavar="TEXT", help="required with --set")

    def handle(self, *, slug: str, item: str | None, undo: str | None, reason: str | None, **options: Any) -> None:
        study, values = find_study(slug), options["set"]
        if reason is not None and not values:
            raise BystanderError("--reason goes with --set.")
        if item is None and (values or undo):
            raise BystanderError("Name the item after the study.")
        if item is None:
            self.list_queue(study)
        elif values:
            self.rule(find_item(study, item), values, reason or "")
        elif undo:
            self.undo(find_item(study, item), undo)
        else:
            self.show(find_item(study, item))

    def list_queue(self, study: Study) -> None:
        queue = adjudication_queue(study)
        for dispute in queue:
            self.stdout.write(f"{dispute.item_key}\t{', '.join(dispute.waiting)}")
        self.stderr.write(f"Waiting for a ruling: {counted(len(queue), 'item')}.", style_func=str)

    def rule(self, item: Item, values: list[list[str]], reason: str) -> None:
        by_key = dict(values)
        if len(by_key) < len(values):
            raise BystanderError("Give each variable once.")
        ruling = set_reference(item, by_key, reason=reason, actor=ACTOR)
        self.stdout.write(f"The reference is set for {in_brief(ruling)}")

    def undo(self, item: Item, question: str) -> None:
        ruling = ruling_in_force(item, question)
        if ruling is None:
            raise BystanderError(f"There is no ruling on {quote(question)} for item {quote(item.key)}.")
        undo_ruling(ruling, actor=ACTOR)
        self.stdout.write(f"The ruling is undone for {in_brief(ruling)}")

    def show(self, item: Item) -> None:
        for case in cases_of(item):
            if case.is_decidable:
                answers = "; ".join(f"{answer} ({len(raters)})" for answer, raters in case.raters_by_answer)
                reference = f"\tReference: {case.in_force[1]}" if case.in_force else ""
                self.stdout.write(f"{case.question.key}\t{answers or 'no answers'}{reference}")
