from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.commands import ACTOR, BystanderCommand
from annotation.errors import quote
from annotation.files.csv_out import replacing
from annotation.files.qualtrics_export import HEADERS
from annotation.files.qualtrics_mapping import read_mapping
from annotation.files.tables import Table
from annotation.imports import ImportOptions, import_file, preview_import, qualtrics_reader
from annotation.studies import find_study


class Command(BystanderCommand):
    help = "Add ratings collected elsewhere to a study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="long or wide ratings, or a Qualtrics export")
        parser.add_argument("--preview", action="store_true", help="say what would be added, and add nothing")
        parser.add_argument("--cohort", default="", metavar="NAME", help="put the file's people in this cohort")
        parser.add_argument("--pseudonyms", action="store_true", help="replace people's names with pseudonyms")
        parser.add_argument("--mapping", type=Path, metavar="FILE", help="what a Qualtrics export's columns mean")
        parser.add_argument("--write-mapping", type=Path, metavar="FILE", help="write a mapping to edit, and stop")
        parser.add_argument("--model", default="", metavar="LABEL", help="names a raw run of the NormReact release")

    def handle(self, *, slug: str, file: Path, preview: bool, write_mapping: Path | None, **given: Any) -> None:
        study, mapping = find_study(slug), read_mapping(given["mapping"]) if given["mapping"] else None
        if write_mapping:
            with replacing(write_mapping) as out:
                out.write(qualtrics_reader(study, Table(file, *HEADERS), mapping).mapping.as_yaml())
            self.stdout.write(f"Wrote {write_mapping}. Fill it in, and import with --mapping {write_mapping}")
            return
        options = ImportOptions(given["cohort"], given["model"], given["pseudonyms"], mapping)
        summary = preview_import(study, file, options) if preview else import_file(study, file, options, actor=ACTOR)
        self.stdout.write("\n".join(summary.lines()))
        if preview:
            self.stdout.write("The first answers:")
            self.stdout.write("\n".join(f"  {' '.join(map(quote, answer))}" for answer in summary.first_answers))
        added = "Responses to add" if preview else "Responses added"
        self.stdout.write(f"{added}: {summary.added:,}. Already there: {summary.known:,}.")
