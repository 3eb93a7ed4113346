"""Restores an archive out of sight, and shows the study only once it is whole."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError
from django.db.migrations.loader import MigrationLoader
from django.utils.module_loading import autodiscover_modules

from annotation import limits
from annotation.archives.format import UPDATE_ADVICE, Archive, ArchivedRow, latest_migrations
from annotation.archives.loading import ArchiveLoader
from annotation.db.batches import ReportProgress, ignore_progress
from annotation.db.study_tables import study_tables
from annotation.errors import BystanderError, counted, quote
from annotation.hooks import study_restored
from annotation.models import AuditEntry, Study
from annotation.privacy.temporary_folders import scratch_folder
from annotation.spec import StudySpec
from annotation.studies.staging import require_slug, revealing, stage

# By table, such as "runs.run": what changes in a row before it is restored. An app adds its own in `restoring.py`.
ADJUSTMENTS: dict[str, Callable[[ArchivedRow], None]] = {}


def read_archive(path: Path, max_bytes: int = limits.TABLE_BYTES) -> Archive:
    """Opens an archive, and checks that this install can restore it. Its `manifest` says what it holds."""
    archive = Archive(path, max_bytes)
    loader = MigrationLoader(None)
    for app, name in archive.manifest.migrations:
        if (app, name) not in loader.graph.nodes:
            raise BystanderError(f"This archive needs the migration {quote(f'{app}.{name}')}. {UPDATE_ADVICE}")
    return archive


def restore_study(archive: Archive, *, actor: str, slug: str = "", report: ReportProgress = ignore_progress) -> Study:
    """Makes a study from an archive. An open one comes back paused, since its original may still be taking raters."""
    slug = require_free_slug(require_slug(slug or archive.manifest.slug))
    autodiscover_modules("restoring")
    try:
        with in_todays_shape(archive, report) as current:
            [row] = current.rows(Study)
            row["spec_json"] = with_slug(row["spec_json"], slug)
            with stage(row["spec_json"]) as hidden:
                loader = ArchiveLoader(current, study_tables(), ADJUSTMENTS)
                loader.load_into(hidden.pk, row.pop("id"), report)
                row["slug"] = slug
                if row["state"] == Study.State.OPEN:
                    row["state"] = Study.State.PAUSED
                with revealing(hidden):
                    require_free_slug(slug)
                    Study._base_manager.filter(pk=hidden.pk).update(**row)
                    detail = describe_restore(archive, loader.left_out)
                    AuditEntry.objects.create(study=hidden, actor=actor, action="restored", detail=detail)
                    study_restored(Study.objects.get(pk=hidden.pk), actor)
    except (ValueError, TypeError, OverflowError, ValidationError, IntegrityError, DataError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise BystanderError(f"Nothing was restored: the archive holds rows that do not fit ({cause}).") from error
    return Study.objects.get(slug=slug)


def describe_restore(archive: Archive, rows_left_out: int) -> str:
    detail = f"{archive.manifest.slug}, archived on {archive.manifest.made_at:%Y-%m-%d}"
    if rows_left_out:
        detail += f". Left out: {counted(rows_left_out, 'row')} that referred to something outside it"
    return detail


def require_free_slug(slug: str) -> str:
    if Study.objects.filter(slug=slug).exists():
        raise BystanderError(f"The study {quote(slug)} already exists. Restore the archive under another slug.")
    return slug


def with_slug(spec_json: str, slug: str) -> str:
    is_same = StudySpec.model_validate_json(spec_json).slug == slug
    return spec_json if is_same else json.dumps(json.loads(spec_json) | {"slug": slug}, ensure_ascii=False)


@contextmanager
def in_todays_shape(archive: Archive, report: ReportProgress) -> Iterator[Archive]:
    """Gives the archive with rows that fit today's tables.

    An older one goes through the real migrations, in another process, on a scratch database.
    """
    if sorted(archive.manifest.migrations) == latest_migrations(MigrationLoader(None)):
        yield archive
        return
    report(0, None, "Bringing the archive up to date")
    with scratch_folder(settings.DATA_DIR) as scratch:
        upgraded = scratch / "upgraded.zip"
        environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        environment |= {"BYSTANDER_DATA_DIR": str(scratch), "DJANGO_SETTINGS_MODULE": settings.SETTINGS_MODULE}
        program = "import django; django.setup(); from annotation.archives.upgrading import main; main()"
        command = [sys.executable, "-P", "-c", program, str(archive.path), str(upgraded)]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2][:300]
            raise BystanderError(f"Nothing was restored: this older archive could not be brought up to date ({cause}).")
        yield Archive(upgraded, sys.maxsize)
