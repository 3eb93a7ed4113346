"""Writes everything that is part of a study into one archive."""

import base64
import json
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.archives.format import MANIFEST, ArchivedRow, Manifest, latest_migrations, member_name
from annotation.db.batches import ReportProgress, ignore_progress, snapshot
from annotation.db.study_tables import StudyTable, study_tables
from annotation.errors import Warn, ignore_warning
from annotation.files.atomic_writes import draft_of
from annotation.hooks import announce_leaving
from annotation.models import AuditEntry, Respondent, Response, Study


def archive_study(
    study: Study, path: Path, *, actor: str, report: ReportProgress = ignore_progress, warn: Warn = ignore_warning
) -> Manifest:
    """Writes a study's archive, and logs it. It holds participants' identifiers, so only an owner may ask for one."""
    announce_leaving(study, warn)
    with draft_of(path, is_private=True) as draft:
        AuditEntry.objects.create(study=study, actor=actor, action="archived", detail="with identifiers")
        return write_archive(study, draft, report)


def write_archive(study: Study, path: Path, report: ReportProgress = ignore_progress) -> Manifest:
    tables = study_tables()
    counts = {}
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=as_text).encode
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, snapshot():
        for number, table in enumerate(tables):
            report(number, len(tables), f"Writing {table.model._meta.verbose_name_plural}")
            counts[table.name] = 0
            with archive.open(member_name(table.name), "w", force_zip64=True) as file:
                for row in rows_of(table, study):
                    file.write(encode(row).encode() + b"\n")
                    counts[table.name] += 1
        manifest = Manifest(
            bystander=version("bystander"),
            made_at=timezone.now(),
            slug=study.slug,
            title=study.title,
            is_simulation=study.is_simulation,
            migrations=latest_migrations(MigrationLoader(None)),
            tables=counts,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def rows_of(table: StudyTable, study: Study) -> Iterator[ArchivedRow]:
    """A table's rows of this study, without the answers of anyone who has left or a model's `unarchived_fields`."""
    rows = table.rows(study.pk)
    if table.model is Response:
        rows = rows.filter(respondent__has_left=False)
    withheld = getattr(table.model, "unarchived_fields", ())
    names = [field.attname for field in table.model._meta.local_concrete_fields if field.name not in withheld]
    for row in rows.values(*names).iterator(table.batch_size):
        if table.model is Respondent and row["has_left"]:
            row["demographics"] = {}
        yield row


def as_text(value: Any) -> str:
    """Writes a value as `Field.to_python` reads it back. Django's own encoder would cut times to the millisecond."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
