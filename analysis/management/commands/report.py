from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.report import study_report
from annotation.commands import BystanderCommand
from annotation.studies import find_study


class Command(BystanderCommand):
    help = "Compare a study's people and models. Writes report.html and results.csv."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, *, slug: str, out: Path, **options: Any) -> None:
        study_report(find_study(slug)).write(out)
        self.stdout.write(f"Wrote {out / 'report.html'} and {out / 'results.csv'}")
