from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.archives import archive_study
from annotation.management.base import ACTOR, BystanderCommand
from annotation.studies.lifecycle import find_study


class Command(BystanderCommand):
    help = "Write a whole study into one file, to keep or to restore elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a zip file")

    def handle(self, *, slug: str, out: Path, **options: Any) -> None:
        archive_study(find_study(slug), out, actor=ACTOR, warn=self.warn)
        self.stderr.write(f"Wrote {out}. It holds participants' identifiers, so keep it private.", style_func=str)
