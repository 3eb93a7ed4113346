from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation import limits
from annotation.archives import read_archive, restore_study
from annotation.errors import counted
from annotation.management.base import ACTOR, BystanderCommand, number_between


class Command(BystanderCommand):
    help = "Make a study from an archive."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what 'bystander archive' wrote")
        parser.add_argument("--slug", default="", help="another slug than the one it had")
        parser.add_argument(
            "--limit-mb",
            type=number_between(1, 1_000_000),
            default=limits.TABLE_BYTES // limits.MEGABYTE,
            metavar="N",
            help="the most that it may unpack to (default: %(default)s)",
        )

    def handle(self, *, file: Path, slug: str, limit_mb: int, **options: Any) -> None:
        study = restore_study(read_archive(file, limit_mb * limits.MEGABYTE), actor=ACTOR, slug=slug)
        sizes = f"{counted(study.items.count(), 'item')}, {counted(study.respondents.count(), 'respondent')}"
        self.stdout.write(
            f"Restored {study}: {sizes}. It is {study.state}, and no model run goes on until it is resumed."
        )
