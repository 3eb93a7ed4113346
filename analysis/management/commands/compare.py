from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.choices import Choices
from analysis.management.reporting import add_report_arguments, write_report
from analysis.report import file_report
from annotation.commands import BystanderCommand


class Command(BystanderCommand):
    help = "The report from a ratings file, with no study and no database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ratings", type=Path, help="CSV with the columns respondent, kind, item, question, value")
        parser.add_argument("--questions", type=Path, required=True, metavar="FILE", help="YAML with a questions list")
        add_report_arguments(parser)
        self.add_encoding_argument(parser)

    def handle(self, *, ratings: Path, questions: Path, out: Path, **options: Any) -> None:
        choices = Choices(options["baseline"], options["pool_cohorts"])
        report = file_report(ratings, questions, options["alt_test_epsilon"], choices, self.warn)
        self.stdout.write(write_report(report, out))
