from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.exports.data_package import LICENCES, write_package
from annotation.management.base import ACTOR, BystanderCommand
from annotation.studies.lifecycle import find_study


class Command(BystanderCommand):
    help = "Write a de-identified data set to publish, with its codebook and data card."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a zip file")
        parser.add_argument("--licence", "--license", choices=list(LICENCES), default="")
        parser.add_argument("--with-text", action="store_true", help="keep typed answers, which may name people")

    def handle(self, *, slug: str, out: Path, licence: str, with_text: bool, **options: Any) -> None:
        write_package(find_study(slug), out, actor=ACTOR, licence=licence, with_text=with_text, warn=self.warn)
        self.stderr.write(f"Wrote {out}", style_func=str)
