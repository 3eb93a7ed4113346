from typing import Any

from django.core.management import CommandParser

from annotation.commands import ACTOR, BystanderCommand
from annotation.standings import find_respondent
from annotation.studies import find_study
from surveys.review import review


class Command(BystanderCommand):
    help = "Include a respondent in a study's results, or exclude one. Nothing is deleted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("respondent", help="a pseudonym from the participants export, or a model's label")
        decision = parser.add_mutually_exclusive_group(required=True)
        decision.add_argument("--include", action="store_true")
        decision.add_argument("--exclude", action="store_true")
        parser.add_argument("--reason", required=True, metavar="TEXT")

    def handle(self, *, slug: str, respondent: str, include: bool, reason: str, **options: Any) -> None:
        found = find_respondent(find_study(slug), respondent)
        review(found, include=include, reason=reason, actor=ACTOR)
        self.stdout.write(f"{found} is {found.standing}.")
