from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Respondent, Study
from annotation.respondents.standings import find_respondent
from annotation.studies.lifecycle import find_study
from surveys.review.decisions import latest_batch, review_many, undo, warnings_on


class Command(BystanderCommand):
    help = "Include respondents in a study's results, exclude them, or undo that. Nothing is deleted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "respondent", nargs="+", help="a pseudonym from the participants export, or a model's label"
        )
        decision = parser.add_mutually_exclusive_group(required=True)
        decision.add_argument("--include", action="store_true")
        decision.add_argument("--exclude", action="store_true")
        decision.add_argument("--undo", action="store_true", help="take back the last decision on each")
        parser.add_argument("--reason", metavar="TEXT", help="required to include or exclude")

    def handle(self, *, slug: str, respondent: list[str], include: bool, reason: str | None, **options: Any) -> None:
        study = find_study(slug)
        found = [find_respondent(study, label) for label in dict.fromkeys(respondent)]
        if options["undo"]:
            found = [undo_latest_decision(study, decided) for decided in found]
        elif reason is None:
            raise BystanderError("Give a reason with --reason. It goes into the study's log.")
        else:
            review_many(found, include=include, reason=reason, actor=ACTOR)
            for warning in warnings_on(found, include=include):
                self.warn(warning)
        for decided in found:
            self.stdout.write(f"{decided} is {decided.status}.")


def undo_latest_decision(study: Study, respondent: Respondent) -> Respondent:
    """Returns the respondent with the standing that they had before it."""
    only = study.respondents.filter(pk=respondent.pk)
    return undo(only, latest_batch(only), actor=ACTOR)[0]
