from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from annotation.errors import BystanderError, counted
from annotation.files.tables.reading import Table
from annotation.files.tables.safe_csv import write_csv
from annotation.management.base import ACTOR, BystanderCommand
from annotation.models import Study
from annotation.studies.lifecycle import find_study, lock_study
from surveys.recruitment import payments


class Command(BystanderCommand):
    help = "List who is to be paid, and record who has been."

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        listing = verbs.add_parser("list", help="print the ids to pay, one a line; this is logged")
        listing.add_argument("slug")
        listing.add_argument("--out", type=Path, metavar="FILE", help="write a CSV file instead")
        mark = verbs.add_parser("mark", help="record a payment state; no money moves")
        mark.add_argument("slug")
        mark.add_argument("payment", choices=payments.Payment.values)
        mark.add_argument("labels", nargs="*", metavar="RESPONDENT")
        mark.add_argument("--from", dest="file", type=Path, metavar="FILE", help="everyone in a file from 'list --out'")
        mark.add_argument("--reason", default="", help="needed to withhold")
        self.add_encoding_argument(mark)

    def handle(self, *, verb: str, slug: str, **options: Any) -> None:
        study = find_study(slug)
        if verb == "list":
            self.show(study, options["out"])
            return
        named, payment = options["labels"], options["payment"]
        listed = read_labels(options["file"]) if options["file"] else []
        with transaction.atomic():
            lock_study(study)
            if payment == payments.Payment.PAID:
                refuse_old_list(study, set(listed) - set(named))
            self.mark(study, named + listed, payment, options["reason"])

    def show(self, study: Study, out: Path | None) -> None:
        people = payments.pay_list(study, actor=ACTOR)
        if out:
            write_csv(out, payments.pay_rows(study, people))
        else:
            for line in payments.lines_to_paste(people):
                self.stdout.write(line)
        self.stderr.write(f"{counted(len(people), 'participant')} to pay.", style_func=str)
        for label, concern in payments.concerns(study).items():
            self.stderr.write(f"Check {label}: {concern}", style_func=str)

    def mark(self, study: Study, labels: list[str], payment: str, reason: str) -> None:
        if not labels:
            raise BystanderError("Name at least one participant, or give --from a file that does.")
        participants = payments.find_participants(study, labels)
        changed = payments.set_payment(study, participants, payment, actor=ACTOR, reason=reason)
        self.stdout.write(f"Marked {counted(changed, 'participant')} as {payment}.")


def refuse_old_list(study: Study, labels: set[str]) -> None:
    for participant in payments.find_participants(study, labels):
        bar = payments.bar_to_paying(participant)
        if bar:
            raise BystanderError(
                f"{participant} {bar}, so the file is out of date and nothing was marked. "
                "Take them out of it or, if you did pay them, name them as well."
            )


def read_labels(path: Path) -> list[str]:
    table = Table(path, ["respondent"])
    labels = [row["respondent"] for _, row in table]
    table.raise_faults()
    return labels
