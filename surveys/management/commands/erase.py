from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError
from annotation.management.base import ACTOR, BystanderCommand
from annotation.studies.lifecycle import find_study
from surveys.privacy.erasure import erase, known_as
from surveys.privacy.restored_copies import copies_holding


class Command(BystanderCommand):
    help = "Delete all that is stored about a participant, at their request."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "participant",
            help="their pseudonym, their name on a panel, or their id on a platform or in an import",
        )
        parser.add_argument("--yes", action="store_true", help="confirm it; this cannot be undone")

    def handle(self, *, slug: str, participant: str, yes: bool, **options: Any) -> None:
        study = find_study(slug)
        respondents = known_as(study, participant)
        if not yes:
            who = " and ".join(map(str, respondents))
            raise BystanderError(f"Nothing was erased. To delete {who} and their answers for good, add --yes.")
        for respondent in respondents:
            copies = copies_holding(respondent)
            erase(respondent, actor=ACTOR)
            self.stdout.write(f"{respondent} is erased. The log notes that it was done.")
            for copy in copies:
                self.warn(f"The study {copy} is a copy of this one, and still holds them. Erase them there too.")
