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
from surveys.prolific.api_replies import RemoteSubmission, Status, normalise_status
from surveys.prolific.client import Client, has_token
from surveys.prolific.listings import all_listings, require_prolific
from surveys.prolific.profiles import store_profile
from surveys.prolific.reconciling import apply_submission, deciding_submissions, participants_by_platform_id, reconcile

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
class ExportRow:
    """One row of the export: a submission, and what Prolific knows of its rater."""

    remote: RemoteSubmission
    profile: dict[str, str]


def import_demographics(study: Study, path: Path | None = None, *, actor: str) -> str:
    """Stores raters' demographics, from a file that was downloaded from Prolific, or else through the API."""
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
    stored = 0
    for participant, row in matched.items():
        stored += store_row(study, participant, row)
    message = (
        f"Read {counted(len(rows), 'row')}, matched {counted(len(matched), 'participant')}, "
        f"and stored the demographics of {stored:,}."
    )
    AuditEntry.objects.create(study=study, actor=actor, action="imported demographics", detail=message)
    return message


def fetch_exports(study: Study) -> list[ExportRow]:
    listings = all_listings(study)
    rows = []
    with Client() as client, scratch_folder() as folder:
        for listing in listings:
            export = client.send("POST", f"/studies/{listing.prolific_id}/demographic-export/", {"filters": []})
            path = folder / "prolific-export.csv"
            path.write_bytes(export.content)
            rows += read_export(path)
    return rows


def read_export(path: Path) -> list[ExportRow]:
    table = Table(path, (*ID_COLUMNS, "status"), (*OLD_ID_COLUMNS, "status"))
    table.number_repeated_columns()  # a prescreener can share its name with a standard column
    rows = []
    for line, as_headed in table:
        cells = {current_column_name(column): value for column, value in as_headed.items()}
        submission, person = (cells[column].lower() for column in ID_COLUMNS)
        damaged = [text for text in (submission, person) if not re.fullmatch(PROLIFIC_ID_PATTERN, text)]
        if damaged:
            table.fault(line, f"{quote(damaged[0])} is not a Prolific id. Use the file as Prolific gave it.")
            continue
        fields = {
            "id": submission,
            "participant": person,
            "entered_code": cells.get("completion code"),
            "status": cells["status"],
        }
        rows.append(ExportRow(RemoteSubmission.model_validate(fields), read_profile(cells)))
    table.raise_faults()
    return rows


def current_column_name(column: str) -> str:
    spaced = column.replace("_", " ")
    return OLD_NAMES.get(spaced, spaced)


def read_profile(cells: dict[str, str]) -> dict[str, str]:
    if REVOKED in map(normalise_status, cells.values()):
        return {}
    profile = {}
    for column, value in cells.items():
        if column in ABOUT_THE_SUBMISSION or not value or normalise_status(value) == EXPIRED:
            continue
        if re.search(PROLIFIC_ID_PATTERN, value.lower()):  # a column that we do not know may repeat an id
            continue
        key = re.sub(r"\W+", "_", column).strip("_")
        profile[key] = value
    return profile


def match_rows(study: Study, rows: Iterable[ExportRow]) -> dict[Participant, ExportRow]:
    """Finds each participant's row.

    A file does not name its study, and the same person may have returned another. So the submission must fit.
    """
    people = participants_by_platform_id(study)
    by_person: dict[str, dict[str, ExportRow]] = defaultdict(dict)
    for row in rows:
        by_person[row.remote.person][row.remote.id] = row
    matched = {}
    for person, by_submission in by_person.items():
        if person in people and people[person].submission_id in ("", *by_submission):
            submission = deciding_submissions(row.remote for row in by_submission.values())[person]
            matched[people[person]] = by_submission[submission.id]
    return matched


@transaction.atomic
def store_row(study: Study, participant: Participant, row: ExportRow) -> bool:
    """Stores the row's profile, unless its rater has left or been erased. Returns whether there was any to store."""
    lock_study(study)
    still_here = study.participants.filter(pk=participant.pk, external_id=row.remote.person, respondent__has_left=False)
    fresh = still_here.select_related("respondent").first()
    if not fresh:
        return False
    store_profile(fresh.respondent, row.profile)
    return bool(row.profile)
