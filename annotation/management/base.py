"""What every `bystander` command shares."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.core.management import BaseCommand, CommandParser

from annotation.files.file_warnings import reading_files

ACTOR = "command line"
DJANGO_OPTIONS = {
    "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"
}  # fmt: skip


class BystanderCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = DJANGO_OPTIONS

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def execute(self, *args: Any, **options: Any) -> Any:
        with reading_files(encoding=options.get("encoding") or "", warn=self.warn):
            return super().execute(*args, **options)

    def add_encoding_argument(self, parser: ArgumentParser) -> None:
        about = "of a text file that is not Unicode, such as cp1252 (default: a guess, which is shown)"
        parser.add_argument("--encoding", default="", metavar="NAME", help=about)

    def warn(self, warning: str) -> None:
        self.stderr.write(f"Warning: {warning}", style_func=self.style.WARNING)


def number_between(low: float, high: float, kind: type[float] = int) -> Callable[[str], float]:
    """An argparse type for a number in this range."""

    def parse(text: str) -> float:
        try:
            number = kind(text)
            if low <= number <= high:
                return number
        except ValueError:
            pass
        raise ArgumentTypeError(f"must be a {'whole ' if kind is int else ''}number from {low:,} to {high:,}")

    return parse
