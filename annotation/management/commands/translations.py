from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.files.study_file.translation_sheet import read_sheet, sheet_rows
from annotation.files.tables.safe_csv import write_csv
from annotation.management.base import ACTOR, BystanderCommand
from annotation.studies.lifecycle import find_study
from annotation.studies.translations import missing_translations


class Command(BystanderCommand):
    help = "Write a study's texts as a spreadsheet for a translator, or read one back."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        export = verbs.add_parser("export", help="write the sheet")
        export.add_argument("slug")
        export.add_argument("--out", type=Path, required=True, metavar="FILE")
        read = verbs.add_parser("import", help="take the translations in a filled-in sheet")
        read.add_argument("slug")
        read.add_argument("file", type=Path)

    def handle(self, *, verb: str, slug: str, **options: Any) -> None:
        study = find_study(slug)
        if verb == "export":
            write_csv(options["out"], sheet_rows(study))
            self.stderr.write(f"Wrote {options['out']}", style_func=str)
            return
        amendment = read_sheet(study, options["file"])
        changes = amendment.changes
        amendment.apply(actor=ACTOR)
        self.stdout.write(f"Changed {' and '.join(changes)}." if changes else "The sheet holds nothing new.")
        self.stdout.write("\n".join(missing_translations(study)) or "Everything is translated.")
