from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.exports.tables import TABLES, write_export
from annotation.files.tables.writing import FORMATS
from annotation.management.base import ACTOR, BystanderCommand
from annotation.studies.lifecycle import find_study


class Command(BystanderCommand):
    help = "Write one of a study's tables as CSV, XLSX, JSONL or Parquet."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("table", choices=list(TABLES))
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="its ending chooses the format")
        parser.add_argument("--format", choices=FORMATS, default="", help="the format, whatever the file is called")
        parser.add_argument("--identifiers", action="store_true", help="add participants' platform ids; this is logged")

    def handle(self, *, slug: str, table: str, out: Path, format: str, identifiers: bool, **options: Any) -> None:
        write_export(find_study(slug), table, out, actor=ACTOR, format=format, identifiers=identifiers, warn=self.warn)
        self.stderr.write(f"Wrote {out}", style_func=str)
