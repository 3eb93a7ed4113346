from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted
from annotation.imports.undoing import find_import, imports_of, plan_undo, undo_import
from annotation.management.base import ACTOR, BystanderCommand, number_between
from annotation.models import ImportRecord
from annotation.studies.lifecycle import find_study


class Command(BystanderCommand):
    help = "List a study's imports, or undo one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--undo", type=number_between(1, 2**31 - 1), metavar="NUMBER", help="take away what that import added"
        )
        parser.add_argument("--yes", action="store_true", help="confirm the undo")

    def handle(self, *, slug: str, undo: int | None, yes: bool, **options: Any) -> None:
        study = find_study(slug)
        if undo is None:
            self.stdout.write("\n".join(map(line_for, imports_of(study))) or f"Nothing has been imported into {study}.")
            return
        record = find_import(study, undo)
        if not yes:
            raise BystanderError(f"Nothing was undone. To undo {record}, add --yes. It deletes {plan_undo(record)}.")
        self.stdout.write(f"Undid {record}, and deleted {undo_import(record, actor=ACTOR)}.")


def line_for(record: ImportRecord) -> str:
    cells = [str(record.number), f"{record.created_at:%Y-%m-%d %H:%M} UTC", record.actor, record.file_name]
    cells.append(counted(record.added, "response") + (f" in {record.cohort}" if record.cohort else ""))
    if record.undone_at:
        cells.append(f"undone on {record.undone_at:%Y-%m-%d} by {record.undone_by}")
    elif not record.is_traced:
        cells.append("cannot be undone")
    return "\t".join(cells)
