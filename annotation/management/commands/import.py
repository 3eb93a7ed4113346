from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.commands import ACTOR, BystanderCommand
from annotation.imports import import_ratings
from annotation.studies import find_study


class Command(BystanderCommand):
    help = "Add ratings collected elsewhere to a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="CSV with the columns respondent, kind, item, question, value")

    def handle(self, *, slug: str, file: Path, **options: Any) -> None:
        added, known = import_ratings(find_study(slug), file, actor=ACTOR)
        self.stdout.write(f"Responses added: {added:,}. Already there: {known:,}.")
