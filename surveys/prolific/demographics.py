"""Importing Prolific's demographic export. With no API token, it is also how statuses get here."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from annotation.errors import BystanderError, counted, quote
from annotation.files.tables.reading import Table
from annotation.models import AuditEntry, Study
from annotation.privacy.temporary_folders import scratch_folder
from annotation.spec.recruitment import PROLIFIC_ID_PATTERN
from annotation.studies.lifecycle import lock_study
from surveys.models import Participant
from surveys.prolific.client import Client, has_token
from surveys.prolific.listings import all_listings, require_prolific
from surveys.prolific.profiles import store_profile
from surveys.prolific.reconciling import apply_submission, deciding, identified, reconcile
from surveys.prolific.shapes import RemoteSubmission, Status, respelled

ID_COLUMNS = ("submission id", "participant id")
# What exports up to 2021 call the columns that differ by more than their underscores.
OLD_ID_COLUMNS = ("session_id", "participant_id")
OLD_NAMES = {
    "session id": "submission id", "entered code": "completion code", "started datetime": "started at",
    "completed date time": "completed at", "reviewed at datetime": "reviewed at", "num approvals": "total approvals",
}  # fmt: skip
ABOUT_THE_SUBMISSION = {
    *ID_COLUMNS, "status", "custom study tncs accepted at", "started at", "completed at", "reviewed at", "archived at",
    "time taken", "completion code",
}  # fmt: skip
REVOKED, EXPIRED = "CONSENT REVOKED", "DATA EXPIRED"
UNDER_WAY = (Status.RESERVED, Status.ACTIVE)


@dataclass(frozen=True)
class Row:
    remote: RemoteSubmission
    profile: dict[str, str]


def import_demographics(study: Study, path: Path | None = None, *, actor: str) -> str:
    """From a file that was downloaded from Prolific, or else through the API."""
    require_prolific(study)
    rows = read_export(path) if path else fetch_exports(study)
    matched = match_rows(study, rows)
    if not matched:
        raise BystanderError("No row matches a participant of this study. Is it the export of another one?")
    if has_token() and study.listings.exists():
        reconcile(study)  # fresher than any file
    else:
        for participant, row in matched.items():
            if row.remote.status not in UNDER_WAY or not hasattr(participant, "submission"):  # or the file is old
                apply_submission(participant, row.remote)
    stored = sum(store_row(study, participant, row) for participant, row in matched.items())
    message = (
        f"Read {counted(len(rows), 'row')}, matched {counted(len(matched), 'participant')}, "
        f"and stored the demographics of {stored:,}."
    )
    AuditEntry.objects.create(study=study, actor=actor, action="imported demographics", detail=message)
    return message


def fetch_exports(study: Study) -> list[Row]:
    listings, rows = all_listings(study), []
    with Client() as client, scratch_folder() as folder:
        for listing in listings:
            export = client.send("POST", f"/studies/{listing.prolific_id}/demographic-export/", {"filters": []})
            (path := folder / "prolific-export.csv").write_bytes(export.content)
            rows += read_export(path)
    return rows


def read_export(path: Path) -> list[Row]:
    table, rows = Table(path, (*ID_COLUMNS, "status"), (*OLD_ID_COLUMNS, "status")), []
    table.number_repeated_columns()  # a prescreener can share its name with a standard column
    for line, as_headed in table:
        cells = {present_name(column): value for column, value in as_headed.items()}
        submission, person = (cells[column].lower() for column in ID_COLUMNS)
        if damaged := [text for text in (submission, person) if not re.fullmatch(PROLIFIC_ID_PATTERN, text)]:
            table.fault(line, f"{quote(damaged[0])} is not a Prolific id. Use the file as Prolific gave it.")
            continue
        fields = {"id": submission, "participant": person, "entered_code": cells.get("completion code")}
        rows.append(Row(RemoteSubmission.model_validate(fields | {"status": cells["status"]}), read_profile(cells)))
    table.raise_faults()
    return rows


def present_name(column: str) -> str:
    spaced = column.replace("_", " ")
    return OLD_NAMES.get(spaced, spaced)


def read_profile(cells: dict[str, str]) -> dict[str, str]:
    if REVOKED in map(respelled, cells.values()):
        return {}
    return {
        re.sub(r"\W+", "_", column).strip("_"): value
        for column, value in cells.items()
        if column not in ABOUT_THE_SUBMISSION
        and value
        and respelled(value) != EXPIRED
        and not re.search(PROLIFIC_ID_PATTERN, value.lower())  # a column that we do not know may repeat an id
    }


def match_rows(study: Study, rows: Iterable[Row]) -> dict[Participant, Row]:
    """A file does not name its study, and the same person may have returned another. So the submission must fit."""
    people = identified(study)
    by_person: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        by_person[row.remote.person][row.remote.id] = row
    return {
        people[person]: own[deciding(row.remote for row in own.values())[person].id]
        for person, own in by_person.items()
        if person in people and people[person].submission_id in ("", *own)
    }


@transaction.atomic
def store_row(study: Study, participant: Participant, row: Row) -> bool:
    lock_study(study)
    still_here = study.participants.filter(pk=participant.pk, external_id=row.remote.person, respondent__has_left=False)
    if not (fresh := still_here.select_related("respondent").first()):
        return False
    store_profile(fresh.respondent, row.profile)
    return bool(row.profile)
