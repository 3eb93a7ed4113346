from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.commands import ACTOR, BystanderCommand
from annotation.exports import TABLES, export_rows
from annotation.files.csv_out import write_csv
from annotation.studies import find_study


class Command(BystanderCommand):
    help = "Write a study's baseline, ratings or participants as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("table", choices=list(TABLES))
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")
        parser.add_argument("--identifiers", action="store_true", help="add participants' platform ids; this is logged")

    def handle(self, *, slug: str, table: str, out: Path, identifiers: bool, **options: Any) -> None:
        write_csv(out, export_rows(find_study(slug), table, actor=ACTOR, identifiers=identifiers))
        self.stderr.write(f"Wrote {out}", style_func=str)
