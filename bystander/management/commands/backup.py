from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.errors import counted
from annotation.management.base import BystanderCommand
from annotation.models import Study
from bystander.cli import count_due_migrations, migrate, tidy_up
from bystander.install.backups import open_database, restore_backup, write_backup


class Command(BystanderCommand):
    help = "Copy the whole install into one file while it runs, or fill a new install from such a file."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--out", type=Path, metavar="FILE", help="the zip file to write")
        add("--restore", type=Path, metavar="FILE", help="a backup, to load into an empty database")

    def handle(self, *, out: Path, restore: Path | None, **options: Any) -> None:
        if restore:
            manifest = restore_backup(restore)
            migrate()
            tidy_up()
            self.stdout.write(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC, with {self.contents()}.")
            return
        open_database()
        if not count_due_migrations():
            tidy_up()
        write_backup(out)
        advice = "It holds participants' identifiers and the secret key, so keep it private."
        self.stderr.write(f"Wrote {out}, with {self.contents()}. {advice}", style_func=str)

    def contents(self) -> str:
        return counted(Study.objects.count(), "study", "studies")
