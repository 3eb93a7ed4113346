from typing import Any

from django.core.management import CommandParser

from annotation.commands import ACTOR, BystanderCommand
from annotation.errors import BystanderError
from annotation.standings import find_respondent
from annotation.studies import find_study
from surveys.leaving import erase


class Command(BystanderCommand):
    help = "Delete all that is stored about a participant, at their request."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("participant", help="their pseudonym, or their id on the recruitment platform")
        parser.add_argument("--yes", action="store_true", help="confirm it; this cannot be undone")

    def handle(self, *, slug: str, participant: str, yes: bool, **options: Any) -> None:
        study = find_study(slug)
        by_id = study.respondents.filter(participant__external_id=participant).first() if participant else None
        respondent = by_id or find_respondent(study, participant)
        if not yes:
            raise BystanderError(f"Nothing was erased. To delete {respondent} and their answers for good, add --yes.")
        erase(respondent, actor=ACTOR)
        self.stdout.write(f"{respondent} is erased. The log notes that it was done.")
