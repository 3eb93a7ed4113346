"""A backup is a zip file with one moment of the database, and the few files of the data folder that matter."""

import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from datetime import datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.db import OperationalError, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from pydantic import BaseModel

from annotation.errors import BystanderError
from annotation.files.atomic_writes import draft_of
from annotation.files.text import ZIP_ERRORS
from annotation.privacy.temporary_folders import scratch_folder
from bystander.install.data_dir import is_disk_full
from runs.costs.prices import PRICES_FILE

MANIFEST, DATABASE = "manifest.json", "database"
KEPT_FILES = ("secret-key", "admin-password", PRICES_FILE, "editor/**/*")  # the rest can be made again
ENGINES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
CLIENT_ADVICE = "Install PostgreSQL's client programs, in a version no older than the server's."
# psycopg brings its own libpq, and reports parameters that an older client would refuse.
CLIENT_PARAMETERS = ("host", "port", "dbname", "user", "options", "sslmode", "sslrootcert", "sslcert", "sslkey")


class BackupManifest(BaseModel):
    format: Literal["bystander-backup"]
    bystander: str
    made_at: datetime
    engine: Literal["sqlite", "postgresql"]
    migrations: list[tuple[str, str]]


def open_database() -> None:
    """Opens the database even on a full disk, where SQLite cannot make the file through which processes share it.

    A running server has made that file already. Without one, nobody needs to share.
    """
    try:
        connection.introspection.table_names()
    except OperationalError:
        if connection.vendor != "sqlite" or not is_disk_full(settings.DATA_DIR):
            raise
        connection.close()
        connection.settings_dict["OPTIONS"]["init_command"] = "PRAGMA locking_mode=EXCLUSIVE"


def write_backup(path: Path) -> None:
    """Writes the zip file. Raters carry on meanwhile: both databases copy from a snapshot, which blocks no writer."""
    is_in_data_folder = path.exists() and path.resolve().parent == settings.DATA_DIR
    if path.is_dir() or (is_in_data_folder and not zipfile.is_zipfile(path)):
        raise BystanderError(f"{path} is a folder, or a file of the install itself. Name a zip file.")
    if not connection.introspection.table_names():  # a scheduler's other folder or settings must not cost a good backup
        place = connection.settings_dict["NAME"]
        raise BystanderError(
            f"Nothing was written: the database {place} holds no install. "
            "Give this command the server's BYSTANDER_DATA_DIR and DATABASE_URL."
        )
    manifest = BackupManifest(
        format="bystander-backup",
        bystander=version("bystander"),
        made_at=timezone.now(),
        engine="postgresql" if connection.vendor == "postgresql" else "sqlite",
        migrations=sorted(MigrationLoader(connection).applied_migrations),
    )
    with draft_of(path, is_private=True) as draft, scratch_folder(roomy_folder(draft)) as scratch:
        copy = scratch / DATABASE
        dump_database(copy)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup:
                backup.writestr(MANIFEST, manifest.model_dump_json(indent=1))
                backup.write(copy, DATABASE)
                for kept in kept_files(settings.DATA_DIR):
                    backup.write(kept, kept.relative_to(settings.DATA_DIR))
            if draft.is_file():
                file.flush()
                os.fsync(file.fileno())


def roomy_folder(draft: Path) -> Path | None:
    """Where the database is copied first: on the backup's own disk, since the data folder's may be the full one."""
    return draft.resolve().parent if draft.is_file() else None  # a pipe has no disk


def kept_files(folder: Path) -> list[Path]:
    matches = chain.from_iterable(folder.glob(pattern) for pattern in KEPT_FILES)
    return [path for path in matches if path.is_file()]


def dump_database(path: Path) -> None:
    if connection.vendor == "postgresql":
        run_client("pg_dump", "--format=custom", "--compress=0", f"--file={path}")
    else:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])  # unlike a copy of the pages, it leaves out erased rows


def restore_backup(path: Path) -> BackupManifest:
    """Loads a backup, but only into an empty database, so that it can never overwrite an answer."""
    if connection.introspection.table_names():
        place = (
            "DATABASE_URL at a new database"
            if connection.vendor == "postgresql"
            else "BYSTANDER_DATA_DIR at a new folder"
        )
        raise BystanderError(f"Nothing was restored: this install's database is not empty. Point {place}.")
    with scratch_folder(settings.DATA_DIR) as scratch:
        manifest = unpack(path, scratch)
        load_database(scratch / DATABASE)
        for kept in kept_files(scratch):
            target = settings.DATA_DIR / kept.relative_to(scratch)
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept.chmod(0o600)
            kept.replace(target)
    return manifest


def unpack(path: Path, folder: Path) -> BackupManifest:
    try:
        with zipfile.ZipFile(path) as backup:
            manifest = BackupManifest.model_validate_json(backup.read(MANIFEST))
            require_loadable(manifest)
            backup.getinfo(DATABASE)
            backup.extractall(folder)
    except (*ZIP_ERRORS, KeyError, ValueError):
        raise BystanderError(
            f"{path.name} is not a Bystander backup, or it is damaged. For a study's archive, use 'bystander restore'."
        ) from None
    return manifest


def require_loadable(manifest: BackupManifest) -> None:
    if manifest.engine != connection.vendor:
        raise BystanderError(
            f"This is a backup of {ENGINES[manifest.engine]}, and this install uses {ENGINES[connection.vendor]}. "
            "To change databases, move each study with 'bystander archive' and 'bystander restore'."
        )
    if not set(manifest.migrations) <= MigrationLoader(None).disk_migrations.keys():
        raise BystanderError(
            f"This backup is from a newer Bystander ({manifest.bystander}). Update this install first."
        )


def load_database(path: Path) -> None:
    """Loads all of a dump, or nothing."""
    if connection.vendor == "postgresql":
        run_client("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(path))
        return
    try:
        with closing(sqlite3.connect(path)) as copy:
            copy.backup(connection.connection)
    except sqlite3.Error as error:
        raise BystanderError(f"Nothing was restored: {error}.") from None
    connection.close()


def run_client(program: str, *arguments: str) -> None:
    """Runs a PostgreSQL program. The password goes in the environment, where other users cannot read it."""
    from psycopg.conninfo import make_conninfo

    if not shutil.which(program):
        raise BystanderError(f"{program} is not on the PATH. {CLIENT_ADVICE}")
    connection.ensure_connection()
    server = connection.connection.info
    known = {name: value for name, value in server.get_parameters().items() if name in CLIENT_PARAMETERS}
    result = subprocess.run(
        [program, "--no-password", f"--dbname={make_conninfo(**known)}", *arguments],
        env=os.environ | ({"PGPASSWORD": server.password} if server.password else {}),
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        advice = f" {CLIENT_ADVICE}" if "version" in result.stderr else ""
        raise BystanderError(f"{program} failed: {' '.join(result.stderr.split())[:500]}{advice}")
