from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.report import file_report
from annotation.commands import BystanderCommand, number_between


class Command(BystanderCommand):
    help = "The report from a ratings file, with no study and no database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ratings", type=Path, help="CSV with the columns respondent, kind, item, question, value")
        parser.add_argument("--questions", type=Path, required=True, metavar="FILE", help="YAML with a questions list")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--alt-test-epsilon",
            type=number_between(0, 1, float),
            metavar="E",
            help="add the alternative annotator test, with this allowance for the model (0.1 to 0.2 is usual)",
        )

    def handle(self, *, ratings: Path, questions: Path, out: Path, **options: Any) -> None:
        file_report(ratings, questions, options["alt_test_epsilon"]).write(out)
        self.stdout.write(f"Wrote {out / 'report.html'} and {out / 'results.csv'}")
