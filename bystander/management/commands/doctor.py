from typing import Any

from django.core.management import CommandParser

from annotation.errors import BystanderError, counted, quote
from annotation.management.base import BystanderCommand
from bystander.install.doctor import EXAMINATIONS, Severity


class Command(BystanderCommand):
    help = "Check that this install is ready for raters and models, and say how to fix what is not."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("parts", nargs="*", metavar="PART", help=f"only some of: {', '.join(EXAMINATIONS)}")

    def handle(self, *, parts: list[str], **options: Any) -> None:
        if unknown := [part for part in parts if part not in EXAMINATIONS]:
            raise BystanderError(f"{quote(unknown[0])} is not one of {', '.join(EXAMINATIONS)}.")
        faults = 0
        for part in parts or EXAMINATIONS:
            for diagnosis in EXAMINATIONS[part]():
                faults += diagnosis.verdict == Severity.FAULT
                self.stdout.write(f"{diagnosis.verdict:9}{part:11}{diagnosis.text}")
                if diagnosis.fix:
                    self.stdout.write(f"{'':20}Fix: {diagnosis.fix}")
        if faults:
            self.stdout.flush()
            raise BystanderError(f"{counted(faults, 'fault')} to fix.")
